// A stretch in which one signal left its usual level.
import type { Blame, Scene } from "./blame";
import { isSameValue } from "./turn-table";

/** `during` has the turns that it fell on, and `usual` those that they are held against. */
export interface Episode extends Scene {
  blame: Blame | null;
  lasts: boolean;
  isGradual: boolean;
  /** It is the day's rhythm or the mix of callers, and only holds other episodes. */
  isRoutine: boolean;
  within: Episode | null;
}

export const haveSameCause = (a: Blame | null, b: Blame | null): boolean =>
  a?.values.length === b?.values.length &&
  (a?.values ?? []).every((value) => b?.values.some((other) => isSameValue(value, other)));
