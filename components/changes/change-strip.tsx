import type { ReactNode } from "react";
import type { Change } from "../../lib/changes/change";
import { causesLabel, changeTitle } from "../../lib/changes/wording";
import { serviceLabel } from "../../lib/overview/now";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import styles from "./changes.module.css";
import { timesOf, whyLink } from "./links";

const MOST_LANES = 2;
const CHARACTER_REM = 0.43;

interface StripProps {
  /** Largest first. */
  changes: Change[];
  fromMs: number;
  toMs: number;
  /** In rem. */
  width: number;
}

/** One incident can show in several services. */
const isSameIncident = (a: Change, b: Change): boolean =>
  changeTitle(a) === changeTitle(b) &&
  causesLabel(a.causes) === causesLabel(b.causes) &&
  (b.to === null || a.from < b.to) &&
  (a.to === null || b.from < a.to);

/** Each change as a bar on a chart's time axis. Those that find no room are left to the list. */
export function ChangeStrip({ changes, fromMs, toMs, width }: StripProps): ReactNode {
  const view = useView();
  const shareAt = (ms: number): number => Math.min(Math.max((ms - fromMs) / (toMs - fromMs), 0), 1);
  const lanes: { change: Change; left: number; right: number; taken: [number, number] }[][] = [];
  const distinct = changes.filter((one, place) => !changes.slice(0, place).some((other) => isSameIncident(one, other)));
  for (const change of distinct) {
    const [left, right] = [shareAt(Date.parse(change.from)), change.to === null ? 1 : shareAt(Date.parse(change.to))];
    const labelShare = ((changeTitle(change).length + 1) * CHARACTER_REM) / width;
    const start = Math.min(left, 1 - labelShare);
    const taken: [number, number] = [start, Math.max(right, start + labelShare)];
    const free = lanes.find((lane) => lane.every((other) => other.taken[1] <= taken[0] || other.taken[0] >= taken[1]));
    if (free) free.push({ change, left, right, taken });
    else if (lanes.length < MOST_LANES) lanes.push([{ change, left, right, taken }]);
  }
  if (lanes.length === 0) return null;
  const leftOut = distinct.length - lanes.flat().length;
  return (
    <nav aria-label="Changes" className={styles.strip}>
      {lanes.map((lane, place) => (
        <div key={place}>
          {lane.map(({ change, left, right, taken: [start, end] }) => {
            const about = [
              changeTitle(change),
              serviceLabel(change.service),
              causesLabel(change.causes),
              timesOf(change, view.timeZone),
            ];
            return (
              <Link
                key={about.join()}
                href={whyLink(view, change)}
                title={about.filter(Boolean).join(" · ")}
                className={change.kind === "faster" ? styles.faster : undefined}
                style={{ left: `${100 * start}%`, width: `${100 * (end - start)}%` }}
              >
                <i
                  style={{
                    marginLeft: `${(100 * (left - start)) / (end - start)}%`,
                    width: `${(100 * (right - left)) / (end - start)}%`,
                  }}
                />
                <span style={{ textAlign: left > start ? "right" : undefined }}>{changeTitle(change)}</span>
              </Link>
            );
          })}
        </div>
      ))}
      {leftOut > 0 && (
        <Link href={view.link("/why/")} aria-label={`${leftOut} more changes`}>
          +{leftOut} more
        </Link>
      )}
    </nav>
  );
}
