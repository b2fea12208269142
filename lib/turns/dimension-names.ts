import { nearestName } from "../base/nearest-name";
import { PROVIDER_STAGES, type Turn } from "./turn";

/** The last index of each group, and its name. */
export const TURN_INDEX_GROUPS = [
  [1, "0-1"],
  [5, "2-5"],
  [10, "6-10"],
  [20, "11-20"],
  [50, "21-50"],
] as const;
export const LAST_TURN_INDEX_GROUP = "51+";

const groupOf = (index: number): string =>
  TURN_INDEX_GROUPS.find(([last]) => index <= last)?.[1] ?? LAST_TURN_INDEX_GROUP;

export const BUILT_IN_DIMENSIONS = [
  ...["service", "version", "environment", "region", "instance", "simulated", "testCall", "source", "instrumentation"],
  ...[
    "transport",
    "architecture",
    "agent",
    "agentName",
    "node",
    "input",
    "tool",
    "turnIndex",
    "promptSize",
    "cacheMiss",
  ],
  ...["voice", "codec", "failure", "fallbackFrom", "coldStart", "newConnection"],
  ...PROVIDER_STAGES.flatMap((stage) =>
    ["Model", "Provider", "Region", "Route", "Gpu", "Quantisation"].map((of) => stage + of),
  ),
];

export const isBuiltInDimension = (name: string): boolean => BUILT_IN_DIMENSIONS.includes(name) || /^tag\../.test(name);

/** A turn's own dimensions, and the two that come from its fields. */
export const allDimensionsOf = (turn: Pick<Turn, "dimensions" | "source"> & { index?: number }): Map<string, string> =>
  new Map([
    ...Object.entries(turn.dimensions),
    ["source", turn.source],
    ["turnIndex", turn.index === undefined ? "" : groupOf(turn.index)],
  ]);

export const unknownDimensionAdvice = (name: string, others: readonly string[]): string =>
  `there is no such dimension; the nearest name is ${nearestName(name === "release" ? "version" : name, [...BUILT_IN_DIMENSIONS, ...others.filter((other) => other !== name)])}`;

/** `configured` are the operator's own. */
export const isKnownDimension = (name: string, configured: Record<string, string>): boolean =>
  isBuiltInDimension(name) || Object.hasOwn(configured, name);
