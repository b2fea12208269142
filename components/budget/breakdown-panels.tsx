// The three questions about a P99. Each has a panel, because figures from one must not be added to another's.
import type { ReactNode } from "react";
import { greatest } from "../../lib/base/collections";
import type { Spread } from "../../lib/base/percentile";
import { countOf, formatCount, formatMs, formatShare, stageLabel } from "../../lib/base/wording";
import { slowestMeanMs, slowestSharesMs, stageGains, type Breakdown, type StageRow } from "../../lib/budget/breakdown";
import { headroomMs } from "../../lib/budget/budget";
import { ratio } from "../../lib/overview/summary";
import { Legend, markEntry, percentileEntry, PERCENTILES } from "../charts/chart";
import { useView } from "../hooks/use-view";
import { Figure, Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { Empty, Notes, Panel } from "../ui/panel";
import { StageBar, stageColour, StageName } from "../ui/stage";
import { Table, type Column } from "../ui/table";

interface Props {
  service: string;
  latencyMs: Spread;
  breakdown: Breakdown;
}

/** It leads to the turns that spent the most in it. */
function StageLink({ service, breakdown, stage }: Props & Pick<StageRow, "stage">): ReactNode {
  const view = useView();
  return (
    <Link href={view.turnsLink({ service, _sort: stage })} style={{ color: "inherit" }}>
      <StageName stage={stage} asrIncludesSilence={breakdown.asrIncludesSilence} />
    </Link>
  );
}

export function StagesPanel(props: Props): ReactNode {
  const view = useView();
  const { service, latencyMs, breakdown } = props;
  const { stages, budget } = breakdown;
  const hasBudget = view.hasBudget(service);
  const reported = stages.filter(({ shareMs }) => shareMs.count > 0);
  const absent = stages.filter(({ shareMs }) => shareMs.count === 0).map(({ stage }) => stageLabel(stage, breakdown));
  const fullMs =
    greatest(reported.flatMap(({ shareMs, allowanceMs }) => [shareMs.p99, hasBudget ? allowanceMs : 1])) ?? 1;
  type Row = Omit<StageRow, "stage" | "inSlowestMs" | "p99IfOnBudgetMs"> & { stage: StageRow["stage"] | null };
  const whole: Row = {
    stage: null,
    shareMs: latencyMs,
    ownMs: null,
    allowanceMs: budget.totalMs,
    sharesHeadroom: false,
  };
  const percentile = (name: (typeof PERCENTILES)[number]): Column<Row> => ({
    title: name.toUpperCase(),
    kind: "number",
    cell: ({ stage, shareMs, allowanceMs }) => (
      <span className={hasBudget && (shareMs[name] ?? 0) > allowanceMs ? "bad" : undefined}>
        <Figure to={stage ? null : view.turnsFrom(shareMs[name], { service })}>
          {formatCount(shareMs[name] ?? 0)}
        </Figure>
      </span>
    ),
  });
  return (
    <Panel
      title={hasBudget ? "Each stage against its budget" : "Each stage"}
      about={`Each stage's share of the latency, over all turns. Percentiles do not add up. The stages that have no budget of their own, in brackets, have ${formatMs(headroomMs(budget))} between them.`}
      aside={<Legend entries={[...PERCENTILES.map(percentileEntry), ...(hasBudget ? [markEntry("Budget")] : [])]} />}
    >
      <Table<Row>
        label="Stages against their budgets"
        rows={[...reported, whole]}
        lookOf={({ stage }) => !stage && "strong"}
        columns={[
          { title: "Stage (ms)", cell: ({ stage }) => (stage ? <StageLink {...props} stage={stage} /> : "Whole turn") },
          hasBudget && {
            title: "Budget",
            kind: "number",
            cell: ({ allowanceMs, sharesHeadroom }) => (
              <span className="muted">
                {sharesHeadroom ? `(${formatCount(allowanceMs)})` : formatCount(allowanceMs)}
              </span>
            ),
          },
          ...PERCENTILES.map(percentile),
          {
            title: "Percentiles",
            kind: "picture",
            cell: ({ stage, shareMs, allowanceMs }) =>
              stage && (
                <Meter
                  bars={PERCENTILES.toReversed().map((name) => [shareMs[name], `var(--${name})`])}
                  full={fullMs}
                  mark={hasBudget ? allowanceMs : null}
                />
              ),
          },
          {
            title: "Provider P99",
            kind: "number",
            about:
              "The provider's own latency, including time in which another stage was also being waited for. A share gives each instant to one stage only.",
            cell: ({ ownMs }) =>
              ownMs?.count ? (
                <span className="muted" title={`P50 ${formatMs(ownMs.p50)}, P95 ${formatMs(ownMs.p95)}`}>
                  {formatCount(ownMs.p99 ?? 0)}
                </span>
              ) : null,
          },
          {
            title: "Turns",
            kind: "number",
            cell: ({ shareMs }) => <span className="muted">{formatCount(shareMs.count)}</span>,
          },
        ]}
      />
      <Notes notes={[absent.length > 0 && `Not reported: ${absent.join(", ")}.`]} />
    </Panel>
  );
}

export function SlowestPanel(props: Props): ReactNode {
  const view = useView();
  const { service, latencyMs, breakdown } = props;
  const { stages, budget, slowestTurns, asrIncludesSilence } = breakdown;
  const meanMs = slowestMeanMs(breakdown);
  const parts = stages
    .filter(({ inSlowestMs }) => inSlowestMs)
    .toSorted((a, b) => (b.inSlowestMs ?? 0) - (a.inSlowestMs ?? 0));
  return (
    <Panel
      title="What the slowest turns are made of"
      about="Each stage's mean over the turns at or above the P99. These add up."
      aside={
        <span className="small">
          <Figure to={view.turns({ service, minLatencyMs: latencyMs.p99 }, slowestTurns)}>
            {countOf(slowestTurns, "turn")}
          </Figure>{" "}
          at or above the P99, {formatMs(meanMs)} on average
        </span>
      }
    >
      <StageBar
        sharesMs={slowestSharesMs(stages)}
        budgetMs={view.hasBudget(service) ? budget.totalMs : null}
        asrIncludesSilence={asrIncludesSilence}
      />
      <Legend
        entries={parts.map(({ stage, inSlowestMs }) => ({
          label: `${stageLabel(stage, breakdown)} ${formatMs(inSlowestMs)} (${formatShare(ratio(inSlowestMs ?? 0, meanMs))})`,
          colour: stageColour(stage),
        }))}
      />
    </Panel>
  );
}

export function GainsPanel(props: Props): ReactNode {
  const { p99 } = props.latencyMs;
  const gains = stageGains(p99, props.breakdown);
  return (
    <Panel
      title="What fixing a stage would win"
      about={`The P99 of ${formatMs(p99)} again, with one stage cut to its budget in every turn. It is a rough guide: where stages overlap the real gain can differ, and gains do not add up.`}
    >
      {gains.length === 0 ? (
        <Empty>Cutting any one stage to its budget would leave the P99 as it is.</Empty>
      ) : (
        <Table
          label="Gains"
          rows={gains}
          columns={[
            { title: "Stage", cell: ({ stage }) => <StageLink {...props} stage={stage} /> },
            { title: "Gain", kind: "number", cell: ({ gainMs }) => formatMs(gainMs) },
            {
              title: "Size of the gain",
              kind: "picture",
              cell: ({ stage, gainMs }) => <Meter bars={[[gainMs, stageColour(stage)]]} full={gains[0]?.gainMs} />,
            },
            { title: "P99 then", kind: "number", cell: ({ thenMs }) => formatMs(thenMs) },
          ]}
        />
      )}
    </Panel>
  );
}
