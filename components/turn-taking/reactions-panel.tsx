import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { greatest } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { REACTIONS, type Reaction } from "../../lib/turn-taking/barge-ins";
import { Legend, markEntry, percentileEntry } from "../charts/chart";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { NotReported, Panel } from "../ui/panel";
import { Across, Table, type Column } from "../ui/table";

const STEPS: Record<Reaction, string> = { detect: "Detect", silence: "Fall silent", total: "In all" };
const ABOUT =
  "Detect runs from the user's first sound to the agent's decision, and fall silent from there to the end of its audio. Good agents need 150 to 300 ms of speech to decide, then fall silent within 80 ms. Percentiles do not add, so the whole is measured by itself. Only true barge-ins are timed, on the agent's clock. Ducking and handing over take longer by design.";
const LEGEND = [percentileEntry("p50"), percentileEntry("p95"), markEntry("Target")];

export function ReactionsPanel({ reactions, strategies, targetsMs }: ReplyOf<"bargeIns">): ReactNode {
  const view = useView();
  const groups = [
    ...(strategies.length > 1 ? [{ ...reactions, name: "All", turns: {} }] : []),
    ...strategies.map((group) => ({
      ...group,
      name: group.strategy ?? "Not named",
      turns: { bargeInStrategy: group.strategy ?? "" },
    })),
  ];
  const rows = groups.flatMap((group) => REACTIONS.map((step) => ({ group, step, ...group.times[step] })));
  const fullMs = greatest([...rows.map(({ ms }) => ms.p95), targetsMs.total * 1.1]) ?? 1;
  const percentile = (name: "p50" | "p95"): Column<(typeof rows)[number]> => ({
    title: name.toUpperCase(),
    kind: "number",
    cell: ({ ms, step }) =>
      ms.count === 0 ? (
        new Across(5, <NotReported />)
      ) : (
        <span className={(ms[name] ?? 0) > targetsMs[step] ? "bad" : undefined}>{formatMs(ms[name])}</span>
      ),
  });
  return (
    <Panel title="Time to stop, by strategy" about={ABOUT} aside={<Legend entries={LEGEND} />}>
      <Table
        label="Times by strategy"
        rows={rows}
        lookOf={({ step }) => step !== REACTIONS[0] && "nested"}
        columns={[
          {
            title: "Strategy",
            cell: ({ group: { name, turns, bargeIns }, step }) =>
              step === REACTIONS[0] ? (
                <>
                  <Link href={view.turnsLink({ overlap: "barge_in", ...turns })}>{name}</Link>{" "}
                  <span className="small">{countOf(bargeIns, "barge-in")}</span>
                </>
              ) : (
                <span className="unseen">{name}</span>
              ),
          },
          { title: "Step", cell: ({ step }) => STEPS[step] },
          percentile("p50"),
          percentile("p95"),
          {
            title: "Target",
            kind: "number",
            cell: ({ step }) => <span className="muted">{formatMs(targetsMs[step])}</span>,
          },
          {
            title: "On target",
            kind: "number",
            about: "The share of the timed barge-ins that took no longer than the target.",
            cell: ({ ms, onTarget }) => (
              <span title={`Of ${formatCount(ms.count)}`}>{formatShare(onTarget / ms.count)}</span>
            ),
          },
          {
            title: "Percentiles",
            kind: "picture",
            cell: ({ ms, step }) => (
              <Meter
                bars={[
                  [ms.p95, "var(--p95)"],
                  [ms.p50, "var(--p50)"],
                ]}
                full={fullMs}
                mark={targetsMs[step]}
              />
            ),
          },
        ]}
      />
    </Panel>
  );
}
