// A mistyped value would pick no turn, and so look like a quiet service.
import { dimensionValues } from "../../db/turns/dimensions";
import { ANY_CALL, extentOf, isStoredValue } from "../../db/turns/extent";
import { NO_SUCH } from "../../lib/api/detail-routes";
import { filterFrom, filterQuery, type TurnFilter } from "../../lib/api/filter";
import { nearestName } from "../../lib/base/nearest-name";
import { checked } from "../http/api";
import { ApiError } from "../http/errors";
import type { Query } from "./reader";
import { ToolError, type ToolContext } from "./tool";

/** Refuses a value that no stored turn has. One that is only absent from the range is no mistake. */
export async function refuseUnknownValues(query: Query, { parts: { db } }: ToolContext): Promise<void> {
  const { fromMs, toMs, conversationId, dimensions = [] } = filterFrom(checked(filterQuery, query));
  const hasTurns = async (filter: TurnFilter): Promise<boolean> => (await extentOf(db, filter)).lastMs !== null;

  if (conversationId !== undefined && !(await hasTurns({ conversationId })))
    throw new ApiError("not_found", `conversationId: ${NO_SUCH.conversation}`);

  for (const [name, values] of dimensions) {
    for (const value of values) {
      // The range is tried first, since it is the cheaper to read.
      if (await hasTurns({ fromMs, toMs, dimensions: [[name, [value]]] })) continue;
      if (await isStoredValue(db, name, value)) continue;
      const stored = await dimensionValues(db, { dimensions: [ANY_CALL] });
      const found = stored.find((dimension) => dimension.name === name);
      if (!found)
        throw new ToolError(`${name}: no stored turn has this dimension. See storedDimensions.`, {
          storedDimensions: stored.map((dimension) => dimension.name),
        });
      const known = found.values.map((one) => one.value);
      throw new ToolError(`${name}: no stored turn has this value. See knownValues, the most common first.`, {
        given: value,
        nearestValue: nearestName(value, known),
        knownValues: known,
        distinctValues: found.distinctValues,
      });
    }
  }
}
