// A mistyped name would pick no turn, and so look like an answer.
import { z } from "zod";
import { loadOwnDimensions } from "../../db/turns/settings";
import { TIME_GROUPS } from "../../lib/api/change-routes";
import { LIST_CONDITION_NAMES, RESERVED_PARAMETERS } from "../../lib/api/filter";
import { nearestName } from "../../lib/base/nearest-name";
import { isKnownDimension, unknownDimensionAdvice } from "../../lib/turns/dimension-names";
import { ApiError } from "./errors";
import type { ApiParts } from "./parts";

/** Parameters whose value is a dimension's name. */
const NAMING = ["compareBy", "groupBy", "by"];

export async function refuseUnknownDimensions(
  { db, settings }: ApiParts,
  names: readonly string[],
  parameters: readonly string[] = [],
): Promise<void> {
  const strangers = names.filter((name) => !isKnownDimension(name, settings.dimensions));
  if (strangers.length === 0) return;
  const own = [...Object.keys(settings.dimensions), ...(await loadOwnDimensions(db))];
  const unknown = strangers.find((name) => !own.includes(name));
  if (unknown !== undefined)
    throw new ApiError("invalid_request", `${unknown}: ${unknownDimensionAdvice(unknown, [...own, ...parameters])}`);
}

/** On a route that takes filters, a parameter that it does not name is a dimension. */
export async function refuseUnknownParameters(parts: ApiParts, input: z.ZodType, query: object): Promise<void> {
  if (!(input instanceof z.ZodObject)) return;
  const parameters = Object.keys(input.shape);
  const stray = Object.keys(query).find(
    (name) => !parameters.includes(name) && (!input.def.catchall || LIST_CONDITION_NAMES.includes(name)),
  );
  if (stray !== undefined) {
    const nearest = input.def.catchall ? undefined : nearestName(stray, parameters);
    const advice = nearest === undefined ? "" : `; the nearest name is ${nearest}`;
    throw new ApiError("invalid_request", `${stray}: this route has no such parameter${advice}`);
  }
  if ("range" in query) throw new ApiError("invalid_request", "range: only the dashboard takes this; use from and to");
  if ("order" in query && parameters.includes("sort") && !Object.hasOwn(parts.settings.dimensions, "order"))
    throw new ApiError("invalid_request", "order: there is no such parameter; the nearest name is sort");
  const names = Object.entries(query).flatMap(([name, value]) =>
    parameters.includes(name)
      ? NAMING.includes(name)
        ? [value]
            .flat()
            .map(String)
            .filter((one) => name !== "by" || !TIME_GROUPS.includes(one))
        : []
      : RESERVED_PARAMETERS.includes(name)
        ? []
        : [name],
  );
  await refuseUnknownDimensions(parts, names, parameters);
}
