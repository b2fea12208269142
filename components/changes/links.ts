import type { Change } from "../../lib/changes/change";
import { selecting } from "../charts/selection";
import type { View } from "../hooks/use-view";
import { formatMoment, formatStretch } from "../ui/time";

/** "Why slow?" on its time. An improvement is nothing to explain, so that leads to the list. */
export function whyLink(view: View, { kind, service, from, to }: Change): string {
  const time = kind === "faster" ? {} : { fromMs: Date.parse(from), toMs: to === null ? null : Date.parse(to) };
  return view.link("/why/", { service, ...selecting(time) });
}

export const turnsLink = (view: View, { service, from, to, causes }: Change): string =>
  view.turnsLink({
    ...{ service, from, to, initiator: "user", _sort: "wait" },
    ...Object.fromEntries(causes.map(({ name, value }) => [name, value])),
  });

export const timesOf = ({ from, to }: Change, zone: string | undefined): string =>
  to === null ? `Since ${formatMoment(from, zone)}` : formatStretch(from, to, zone);
