// A tool's arguments are its route's parameters, as JSON.
import { z } from "zod";
import { ROUTES } from "../../lib/api/routes";
import { TEST_CALL_DIMENSION } from "../../lib/test-calls/marking";
import { checked } from "../http/api";
import { ApiError } from "../http/errors";
import type { ApiParts } from "../http/parts";
import { refuseUnknownDimensions } from "../http/unknown-names";
import type { Query } from "./reader";
import type { Tool } from "./tool";

const MOST_VALUES = 20;

const dimensionValues = z.union([z.string(), z.array(z.string())]);

/** Named in the schema, because some clients offer a model only the arguments that are. */
const COMMON_DIMENSIONS = {
  ...Object.fromEntries(
    ["service", "version", "environment", "region"].map((name) => [name, dimensionValues.optional()]),
  ),
  [TEST_CALL_DIMENSION]: z.boolean().optional().describe("True for test calls only. They are left out otherwise."),
};

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const ADVICE = `use one value, or a list of 1 to ${MOST_VALUES}`;
const argumentsSchema = z.record(
  z.string(),
  z.union([scalar, z.array(scalar).min(1, ADVICE).max(MOST_VALUES, ADVICE)], ADVICE),
);

export const takesDimensions = ({ route }: Tool): boolean => ROUTES[route].input.def.catchall !== undefined;

export function argumentsOf(tool: Tool): z.ZodRawShape {
  const parameters = Object.entries<z.ZodType>(ROUTES[tool.route].input.shape);
  return {
    ...(takesDimensions(tool) && COMMON_DIMENSIONS),
    ...Object.fromEntries(parameters.filter(([name]) => !tool.without?.includes(name))),
    ...tool.own,
  };
}

/** Describes the parsed side, where a flag is a boolean and not the word that a query string has. */
export function jsonSchemaOf(tool: Tool): Record<string, unknown> {
  const shape = argumentsOf(tool);
  const otherDimension = dimensionValues.describe("Any other dimension, such as llmModel, ttsProvider or tag.NAME.");
  const schema = z.object(shape).catchall(takesDimensions(tool) ? otherDimension : z.never());
  const { properties, additionalProperties } = z.toJSONSchema(schema, {
    // The pattern of a time costs a model hundreds of tokens, and says no more than its format.
    override: ({ jsonSchema }) => void (jsonSchema.format && delete jsonSchema.pattern),
  });
  const required = Object.entries(shape).filter(([, argument]) => !z.safeParse(argument, undefined).success);
  return { properties, additionalProperties, required: required.map(([name]) => name) };
}

export async function queryFrom(tool: Tool, given: Record<string, unknown>, parts: ApiParts): Promise<Query> {
  // Models send null for an argument that they do not use. No turn has testCall=false, which means the default.
  const used = Object.entries(given).filter(
    ([name, value]) => value !== null && !(name === TEST_CALL_DIMENSION && (value === false || value === "false")),
  );
  const names = Object.keys(argumentsOf(tool));
  const others = used.map(([name]) => name).filter((name) => !names.includes(name));
  if (takesDimensions(tool)) await refuseUnknownDimensions(parts, others, names);
  else if (others.length > 0)
    throw new ApiError("invalid_request", `${others.join(", ")}: this tool has no such argument`);
  return checked(argumentsSchema, Object.fromEntries(used));
}
