import type { Measure, Slo } from "../../lib/slo/slo";
import { counted, without, type Change, type Target, type View } from "../hooks/use-view";

/** A link to another view of an SLO's turns. The filters that were on screen would hide some, so they are dropped. */
export const linkWithin = (view: View, path: string, { filter }: Measure, change: Change): string =>
  view.link(path, {
    ...without(view.conditions),
    ...{ range: null, from: null, to: null },
    ...filter,
    ...change,
  });

export const badTurnsOf = (view: View, slo: Slo, times: Change, count: number): Target | null =>
  counted(linkWithin(view, "/turns/", slo, { ...times, badForSlo: slo.name }), count);
