// What the exported files hold. A null is an empty cell.
import { OUTCOMES, PROVIDER_STAGES, STAGES, type Turn } from "../turns/turn";
import type { ListedConversation } from "./conversation";

export type Cell = string | number | boolean | null | undefined;
export type Column<Row> = [heading: string, cellOf: (row: Row) => Cell];

export interface ExportPlan {
  dimensions: string[];
  timeZone: string;
}

const SEPARATOR = " | ";

const fields = <Name extends string>(...names: Name[]): Column<Record<Name, Cell>>[] =>
  names.map((name) => [name, (row) => row[name]]);

/** Spreadsheets take this form for a date, and not ISO's. Swedish writes dates in that order. */
function localTime<Row>(timeZone: string, at: (row: Row) => string): Column<Row> {
  const format = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium", timeZone });
  return [`time (${timeZone})`, (row) => format.format(new Date(at(row)))];
}

/** The last column takes whatever has none of its own, such as a tag that first arrives during the export. */
function dimensionColumns(names: string[]): Column<{ dimensions: Record<string, string | string[]> }>[] {
  const named = new Set(names);
  return [
    ...names.map((name): Column<{ dimensions: Record<string, string | string[]> }> => [
      `dimension.${name}`,
      ({ dimensions }) => (Object.hasOwn(dimensions, name) ? [dimensions[name]].flat().join(SEPARATOR) : null),
    ]),
    [
      "otherDimensions",
      ({ dimensions }) => {
        const others = Object.entries(dimensions).filter(([name]) => !named.has(name));
        return others.length > 0 ? JSON.stringify(Object.fromEntries(others)) : null;
      },
    ],
  ];
}

export const turnColumns = ({ dimensions, timeZone }: ExportPlan): Column<Turn>[] => [
  ...fields("id", "conversationId", "traceId", "index", "at"),
  localTime(timeZone, (turn: Turn) => turn.at),
  ...fields("source", "initiator", "outcome", "latencyMs", "latencyBasis", "gapMs", "waitedMs"),
  ...STAGES.map((stage): Column<Turn> => [`stagesMs.${stage}`, (turn) => turn.stagesMs[stage]]),
  ...PROVIDER_STAGES.map((stage): Column<Turn> => [`ownMs.${stage}`, (turn) => turn.ownMs[stage]]),
  ...fields(
    "queueMs",
    "answerMs",
    "longestSilenceMs",
    "underruns",
    "dropouts",
    "clicks",
    "answered",
    "committedEarly",
    "failed",
  ),
  ...fields("abandonedRequests", "abandonedStage", "endReason"),
  ["overlaps", (turn) => turn.overlaps.map((overlap) => overlap.kind).join(SEPARATOR)],
  ["warnings", (turn) => turn.warnings.join(SEPARATOR)],
  ...fields("noAudio", "waitMs", "unmeasured", "asrIncludesSilence"),
  ...dimensionColumns(dimensions),
];

export const conversationColumns = ({ dimensions, timeZone }: ExportPlan): Column<ListedConversation>[] => [
  ...fields("id", "startedAt"),
  localTime(timeZone, (call: ListedConversation) => call.startedAt),
  ...fields("lengthMs", "turns"),
  ["worstWaitMs", (call) => call.worstTurn?.waitMs],
  ["worstTurnId", (call) => call.worstTurn?.id],
  ...OUTCOMES.map((outcome): Column<ListedConversation> => [`outcomes.${outcome}`, (call) => call.outcomes[outcome]]),
  ...fields("ended", "endReason"),
  ...dimensionColumns(dimensions),
];
