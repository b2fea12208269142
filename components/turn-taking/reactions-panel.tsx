import Link from "next/link";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { greatest } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { REACTIONS, type Reaction, type Reactions } from "../../lib/turn-taking/barge-ins";
import type { Turn } from "../../lib/turns/turn";
import { Legend, percentileEntry, targetEntry } from "../charts/chart";
import { useView } from "../hooks/use-view";
import { Notes, NotReported, NumberHeadings, Panel, Scrolling } from "../ui/panel";
import { Heading, MeterCell, Opener, Small } from "./parts";
import styles from "./quality.module.css";
import { TurnsBehind, type Column } from "./turns-behind";

const STEPS: Record<Reaction, string> = { detect: "Detect", silence: "Fall silent", total: "In all" };
const NOTES = [
  "Detect runs from the user's first sound to the agent's decision, and fall silent from there to the end of its audio. Percentiles do not add, so the whole is measured by itself.",
  "Only true barge-ins are timed, on the agent's clock. Ducking and handing over take longer by design.",
];
const LEGEND = [percentileEntry("p50"), percentileEntry("p95"), targetEntry("Target")];

const nameOf = (strategy: string | null): string => strategy ?? "Not named";
const listOf = (strategy: string | null): string => `strategy-${strategy ?? ""}`;

function columnsOf(strategy: string | null): Column[] {
  const bargeIn = ({ overlaps }: Turn): Turn["overlaps"][number] | undefined =>
    overlaps.find((overlap) => overlap.kind === "barge_in" && overlap.strategy === strategy);
  return [
    ["Detected after", (turn) => bargeIn(turn)?.detectMs ?? null],
    ["Silent after", (turn) => bargeIn(turn)?.stopMs ?? null],
  ];
}

export function ReactionsPanel({ reactions, strategies, targetsMs }: ReplyOf<"bargeIns">): ReactNode {
  const view = useView();
  const open = strategies.find(({ strategy }) => listOf(strategy) === view.get("_open"));
  const slowest = [reactions, ...strategies].flatMap(({ times }) => REACTIONS.map((step) => times[step].ms.p95));
  const fullMs = greatest([...slowest, targetsMs.total * 1.1]) ?? 0;

  const rowsOf = (name: ReactNode, { bargeIns, times }: Reactions): ReactNode =>
    REACTIONS.map((step, position) => {
      const { ms, onTarget } = times[step];
      const figure = (value: number | null): ReactNode => (
        <td className={`number ${(value ?? 0) > targetsMs[step] ? "bad" : ""}`}>{formatMs(value)}</td>
      );
      return (
        <tr key={step}>
          {position === 0 && (
            <th scope="rowgroup" rowSpan={REACTIONS.length} className={styles.strategy}>
              {name} <Small>{countOf(bargeIns, "barge-in")}</Small>
            </th>
          )}
          <th scope="row" style={{ paddingLeft: 10 }}>
            {STEPS[step]}
          </th>
          {ms.count === 0 ? (
            <td colSpan={5}>
              <NotReported />
            </td>
          ) : (
            <>
              {figure(ms.p50)}
              {figure(ms.p95)}
              <td className="number muted">{formatMs(targetsMs[step])}</td>
              <td className="number">
                {formatShare(onTarget / ms.count)} <Small>of {formatCount(ms.count)}</Small>
              </td>
              <MeterCell
                bars={[
                  [ms.p95, "var(--p95)"],
                  [ms.p50, "var(--p50)"],
                ]}
                full={fullMs}
                target={targetsMs[step]}
              />
            </>
          )}
        </tr>
      );
    });

  return (
    <Panel
      title="Giving way, by strategy"
      hint="Good agents need 150 to 300 ms of speech to decide, then fall silent within 80 ms."
      aside={<Legend entries={LEGEND} />}
    >
      <Scrolling label="Times by strategy">
        <table>
          <thead>
            <tr>
              <th scope="col">Strategy</th>
              <th scope="col">Step</th>
              <NumberHeadings titles={["P50", "P95", "Target"]} />
              <Heading name="On target">The share of the timed barge-ins that took no longer than the target.</Heading>
              <td />
            </tr>
          </thead>
          {strategies.length > 1 && (
            <tbody>{rowsOf(<Link href={view.turnsLink({ overlap: "barge_in" })}>All</Link>, reactions)}</tbody>
          )}
          {strategies.map((group) => (
            <tbody key={listOf(group.strategy)}>
              {rowsOf(<Opener list={listOf(group.strategy)}>{nameOf(group.strategy)}</Opener>, group)}
            </tbody>
          ))}
        </table>
      </Scrolling>
      {open && (
        <TurnsBehind
          key={listOf(open.strategy)}
          title={`Barge-ins: ${nameOf(open.strategy)}`}
          timing={{ bargeInStrategy: open.strategy ?? "" }}
          columns={columnsOf(open.strategy)}
        />
      )}
      <Notes notes={NOTES} />
    </Panel>
  );
}
