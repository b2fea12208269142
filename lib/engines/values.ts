import { greatest, groupBy, isPresent, sum } from "../base/collections";
import { labelsKey, type Point } from "./point";

/** SGLang's ranks that work on the same requests, and may each report them. */
const MIRRORED_RANKS = ["tp_rank", "pp_rank", "moe_ep_rank", "attn_cp_rank"];
/** How far a share may be outside 0 to 1 and still be taken for rounding. */
const ROUNDING = 0.02;

/** Null for what cannot be an amount, such as the huge numbers that DCGM uses for "blank". */
export const asAmount = (value: number | null): number | null =>
  value !== null && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : null;

export const asShare = (value: number | null): number | null =>
  value !== null && value >= -ROUNDING && value <= 1 + ROUNDING ? Math.min(Math.max(value, 0), 1) : null;

export const scaled = (value: number | null, scale: number): number | null => (value === null ? null : value * scale);

/** Null if there is nothing to add, or if any part is unknown. */
export const wholeSum = (values: readonly (number | null)[]): number | null =>
  values.length > 0 && values.every(isPresent) ? sum(values) : null;

/** The sum of one metric's series, counting mirrored ranks once. */
export const totalOf = (points: readonly Point[]): number | null =>
  wholeSum(
    [...groupBy(points, ({ labels }) => labelsKey(labels, MIRRORED_RANKS)).values()].map((ranks) =>
      greatest(ranks.map(({ value }) => asAmount(value))),
    ),
  );
