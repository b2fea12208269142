import Link from "next/link";
import type { ReactNode } from "react";
import { blamedMs } from "../../lib/analysis/profile";
import type { Finding, WhySlow } from "../../lib/analysis/why-slow";
import { findingLabel, formatExplained, SLOWNESS_LABELS } from "../../lib/analysis/why-wording";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import { FEWEST_HIT_CALLS } from "../../lib/changes/suspects";
import { valueLabel } from "../../lib/changes/wording";
import { useView } from "../hooks/use-view";
import { selectionIn } from "../shell/selection";
import { Explain, Panel } from "../ui/panel";
import styles from "./analysis.module.css";
import { PartName } from "./wait-panel";
import { selectedTurns, turnsInTime } from "./why-links";

const MOST_ALIKE = 3;

export function FindingsPanel({ why }: { why: WhySlow }): ReactNode {
  const { valuesTried, selection } = why;
  const findings = why.findings.filter(({ isChange }) => !isChange);
  return (
    <Panel
      title="Differences that are always there"
      hint={`${countOf(valuesTried, "dimension value")} tested, by call. One is listed only if luck cannot explain how slow it is.`}
    >
      {findings.length === 0 ? (
        <p className="muted">
          {valuesTried > 0
            ? "No value stands out."
            : `Nothing could be tested. A value needs ${FEWEST_HIT_CALLS} calls, and turns without it to compare with.`}
        </p>
      ) : (
        <table className={`${styles.folding} ${styles.findings}`}>
          <thead>
            <tr>
              <th>Value</th>
              <th>
                Verdict{" "}
                <Explain name="Verdict">
                  A cause makes its turns at least 35% slower and accounts for a tenth of {SLOWNESS_LABELS[selection]},
                  or accounts for half of it in turns that take twice as long. A minor difference is real, but smaller.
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
                  Of its turns, against those of the same time without it. The turns of any change are left out.
                </Explain>
              </th>
              <th>Largest rise</th>
              <th className="number">Its turns</th>
            </tr>
          </thead>
          <tbody>
            {findings.map((finding) => (
              <FindingRow key={findingLabel(finding)} finding={finding} why={why} />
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
  const { name, value, and, alike, isCause, explains, part, its, others } = finding;
  const values = { [name]: value, ...(and && { [and.name]: and.value }) };
  const allItsTurns = view.turnsLink({ ...turnsInTime(selection), ...values });
  // A bound on latency would hide the very turns that make an outage slow.
  const slowTurns = part === "noAudio" ? allItsTurns : view.turnsLink({ ...selectedTurns(selection, why), ...values });
  return (
    <tr>
      <th scope="row">
        <Link href={slowTurns} prefetch={false}>
          {findingLabel(finding)}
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
            <small>+{formatMs(blamedMs(its.partsMs, part) - blamedMs(others.partsMs, part))}</small>
          </>
        )}
      </td>
      <td className="number" data-label="Its turns">
        <Link href={allItsTurns} prefetch={false}>
          {countOf(its.turns, "turn")}
        </Link>
        <small>
          {countOf(its.calls, "call")}
          {`, ${formatCount(its.selectedTurns)} turns ${selection ? "selected" : "over"}`}
        </small>
      </td>
    </tr>
  );
}
