import type { ReactNode } from "react";
import { blamedMs } from "../../lib/analysis/profile";
import type { Finding } from "../../lib/analysis/why-slow";
import { findingLabel, formatExplained, SLOWNESS_LABELS } from "../../lib/analysis/why-wording";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import { FEWEST_HIT_CALLS } from "../../lib/changes/suspects";
import { valueLabel } from "../../lib/changes/wording";
import { useView, type Change } from "../hooks/use-view";
import { Figure, Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { Panel } from "../ui/panel";
import { Detail, Table } from "../ui/table";
import { Badge } from "../ui/verdict";
import { PartName } from "./wait-panel";
import { selectedTurns, turnsInTime, type Why } from "./why-links";

const MOST_ALIKE = 3;

const valuesOf = ({ name, value, and }: Finding): Change => ({ [name]: value, ...(and && { [and.name]: and.value }) });

function Value({ finding, why }: { finding: Finding; why: Why }): ReactNode {
  const view = useView();
  const alike = finding.alike.map(valueLabel);
  // A bound on latency would hide the very turns that make an outage slow.
  const turns = finding.part === "noAudio" ? turnsInTime(view) : selectedTurns(view, why);
  return (
    <>
      <Link href={view.turnsLink({ ...turns, ...valuesOf(finding) })}>
        <strong>{findingLabel(finding)}</strong>
      </Link>
      {alike.length > 0 && (
        <Detail title={alike.join(" · ")}>
          Goes with {alike.slice(0, MOST_ALIKE).join(" · ")}
          {alike.length > MOST_ALIKE && ` and ${alike.length - MOST_ALIKE} more`}
        </Detail>
      )}
    </>
  );
}

export function FindingsPanel({ why }: { why: Why }): ReactNode {
  const view = useView();
  const { valuesTried, selection } = why;
  const findings = why.findings.filter(({ isChange }) => !isChange);
  return (
    <Panel
      title="Persistent differences"
      about={`${countOf(valuesTried, "dimension value")} tested, by call. One is listed only if it is significantly slower throughout the range.`}
    >
      {findings.length === 0 ? (
        <p className="muted">
          {valuesTried > 0
            ? "No value stands out."
            : `Nothing could be tested. A value needs ${FEWEST_HIT_CALLS} calls, and turns without it to compare with.`}
        </p>
      ) : (
        <Table
          label="Slower values"
          rows={findings}
          folds
          columns={[
            { title: "Value", kind: "prose", cell: (finding) => <Value {...{ finding, why }} /> },
            {
              title: "Verdict",
              about: `A cause makes its turns at least 35% slower and accounts for a tenth of ${SLOWNESS_LABELS[selection]}, or accounts for half of it in turns that take twice as long. A minor difference is real, but smaller.`,
              cell: ({ isCause }) => <Badge tone={isCause ? "bad" : "unknown"}>{isCause ? "Cause" : "Minor"}</Badge>,
            },
            {
              title: "Accounts for",
              about: `The share of ${SLOWNESS_LABELS[selection]} that would go if its turns were like the others. What another row accounts for is not counted again.`,
              cell: ({ explains, isCause }) => (
                <>
                  {formatExplained(explains)}
                  <Meter bars={[[explains, isCause ? "var(--bad)" : "var(--stage-other)"]]} />
                </>
              ),
            },
            {
              title: "Mean wait",
              kind: "number",
              about: "Of its turns, compared with other turns at the same time. The turns of any change are left out.",
              cell: ({ its, others }) => (
                <>
                  {formatMs(its.waitMs)}
                  <Detail>against {formatMs(others.waitMs)}</Detail>
                </>
              ),
            },
            {
              title: "Largest rise",
              cell: ({ part, its, others }) =>
                part && (
                  <>
                    <PartName part={part} profile={its} />
                    <Detail>+{formatMs(blamedMs(its.partsMs, part) - blamedMs(others.partsMs, part))}</Detail>
                  </>
                ),
            },
            {
              title: "Compared",
              kind: "number",
              // Only with no change left out does an address give these very turns.
              cell: (finding) => (
                <>
                  <Figure
                    to={
                      why.changes.length > 0
                        ? null
                        : view.turns({ ...turnsInTime(view), ...valuesOf(finding) }, finding.its.turns)
                    }
                  >
                    {countOf(finding.its.turns, "turn")}
                  </Figure>
                  <Detail>
                    {countOf(finding.its.calls, "call")}, {formatCount(finding.its.selectedTurns)} turns{" "}
                    {selection === "over_budget" ? "over" : "selected"}
                  </Detail>
                </>
              ),
            },
          ]}
        />
      )}
    </Panel>
  );
}
