import Link from "next/link";
import type { ReactNode } from "react";
import { FEWEST_CALLS } from "../../lib/analysis/by-call";
import type { Finding, WhySlow } from "../../lib/analysis/why-slow";
import { formatExplained, SLOWNESS_LABELS, valueLabel } from "../../lib/analysis/why-wording";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import { useView } from "../hooks/use-view";
import { selectionIn } from "../shell/selection";
import { Explain, Panel } from "../ui/panel";
import styles from "./analysis.module.css";
import { PartName } from "./wait-panel";
import { selectedTurns, turnsInTime } from "./why-links";

const MOST_ALIKE = 3;

export function FindingsPanel({ why }: { why: WhySlow }): ReactNode {
  const { findings, valuesTried, selection } = why;
  return (
    <Panel
      title="What sets them apart"
      hint={`${countOf(valuesTried, "dimension value")} tested, by call. One is listed only if luck cannot explain how slow it is.`}
    >
      {findings.length === 0 ? (
        <p className="muted">
          {valuesTried > 0
            ? "No value stands out."
            : `Nothing could be tested. A value needs ${FEWEST_CALLS} calls, and turns without it to compare with.`}
        </p>
      ) : (
        <table className={`${styles.folding} ${styles.findings}`}>
          <thead>
            <tr>
              <th>Value</th>
              <th>
                Verdict{" "}
                <Explain name="Verdict">
                  A cause makes its turns at least 35% slower and accounts for{" "}
                  {selection === "time" ? "a fifth" : "a tenth"} of {SLOWNESS_LABELS[selection]}, or accounts for half
                  of it in turns that take twice as long. A minor difference is real, but smaller.
                </Explain>
              </th>
              <th>
                Accounts for{" "}
                <Explain name="Accounts for">
                  The share of {SLOWNESS_LABELS[selection]} that would go if its turns were like the others. What
                  another row has accounted for is not counted again.
                </Explain>
              </th>
              <th className="number">
                Mean wait{" "}
                <Explain name="Its mean wait">
                  Of its turns in the selected time, or in the range if no time is selected, against those without it.
                </Explain>
              </th>
              <th>Largest rise</th>
              <th className="number">Its turns</th>
            </tr>
          </thead>
          <tbody>
            {findings.map((finding) => (
              <FindingRow key={valueLabel(finding)} finding={finding} why={why} />
            ))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}

function FindingRow({ finding, why }: { finding: Finding; why: WhySlow }): ReactNode {
  const view = useView();
  const selection = selectionIn(view);
  const { name, value, alike, isCause, explains, part, its, others } = finding;
  const allItsTurns = view.turnsLink({ ...turnsInTime(selection), [name]: value });
  const isTime = why.selection === "time";
  // A bound on latency would hide the very turns that make an outage slow.
  const slowTurns =
    part === "noAudio" ? allItsTurns : view.turnsLink({ ...selectedTurns(selection, why), [name]: value });
  return (
    <tr>
      <th scope="row">
        <Link href={slowTurns} prefetch={false}>
          {valueLabel(finding)}
        </Link>
        {alike.length > 0 && (
          <small title={alike.map(valueLabel).join(" · ")}>
            Goes with {alike.slice(0, MOST_ALIKE).map(valueLabel).join(" · ")}
            {alike.length > MOST_ALIKE && ` and ${alike.length - MOST_ALIKE} more`}
          </small>
        )}
      </th>
      <td>
        <span className={`${styles.badge} ${isCause ? styles.worse : ""}`}>{isCause ? "Cause" : "Minor"}</span>
      </td>
      <td data-label="Accounts for">
        <span className={styles.meter}>
          <span>{formatExplained(explains)}</span>
          <i className={isCause ? styles.worse : undefined}>
            <i style={{ width: `${100 * explains}%` }} />
          </i>
        </span>
      </td>
      <td className="number" data-label="Mean wait">
        {formatMs(its.waitMs)}
        <small>against {formatMs(others.waitMs)}</small>
      </td>
      <td data-label="Largest rise">
        {part && (
          <>
            <PartName part={part} profile={its} />
            <small>+{formatMs((its.partsMs[part] ?? 0) - (others.partsMs[part] ?? 0))}</small>
          </>
        )}
      </td>
      <td className="number" data-label="Its turns">
        <Link href={allItsTurns} prefetch={false}>
          {countOf(its.turns, "turn")}
        </Link>
        <small>
          {countOf(its.calls, "call")}
          {!isTime && `, ${formatCount(its.selectedTurns)} turns ${selection ? "selected" : "over"}`}
        </small>
      </td>
    </tr>
  );
}
