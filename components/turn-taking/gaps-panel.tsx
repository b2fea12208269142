import { useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, ReferenceArea, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { ratio } from "../../lib/overview/summary";
import { bandsBetween, HUMAN_GAP_MS, turnsWithin, type Band, type Gaps } from "../../lib/turn-taking/outcomes";
import { bandLabel } from "../../lib/turn-taking/wording";
import { AXIS, ChartTooltip, GRID, TOOLTIP } from "../charts/chart";
import { useApi } from "../hooks/use-api";
import { useView, type Change } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Empty, Loaded, Panel } from "../ui/panel";
import { ColouredName } from "../ui/stage";
import { Detail, Table } from "../ui/table";
import { OUTCOME_COLOURS } from "./colours";
import styles from "./quality.module.css";

const ABOUT = `From the end of the user's speech to the first audio. People leave ${HUMAN_GAP_MS.from} to ${HUMAN_GAP_MS.to} ms. Where the client reports its wait, this is what the caller heard; elsewhere it is measured at the agent. A turn with no audio has no gap. The first and last bars hold all that lies beyond them.`;

const FEELINGS = [
  { label: "Before the user finished", colour: OUTCOME_COLOURS.cut_off },
  { label: "Feels natural", colour: "light-dark(#3c9d68, #5bd08e)" },
  { label: "Noticed", colour: "var(--stage-other)" },
  { label: "Invites talking over", colour: OUTCOME_COLOURS.collision },
];
const ZONES = bandsBetween([0, HUMAN_GAP_MS.noticed, HUMAN_GAP_MS.talkedOver]).map((band, position) => ({
  ...band,
  label: FEELINGS[position]?.label ?? "",
  colour: FEELINGS[position]?.colour ?? "",
}));

/** A gap that is negative is no latency. */
const turnsIn = ({ fromMs, toMs }: Band): Change =>
  fromMs === null || fromMs < 0
    ? { minGapMs: fromMs ?? undefined, maxGapMs: toMs ?? undefined }
    : { minLatencyMs: fromMs, maxLatencyMs: toMs ?? undefined };

export function GapsPanel(): ReactNode {
  const query = useApi("gaps", useView().filter, { refresh: "calm" });
  const gapMs = query.data?.gapMs;
  return (
    <Panel
      title="Gaps"
      about={ABOUT}
      aside={gapMs?.count ? <span className="small">Median {formatMs(gapMs.p50)}</span> : null}
    >
      <Loaded query={query}>
        {(gaps) =>
          gaps.gapMs.count === 0 ? (
            <Empty>No turn here has a measured gap.</Empty>
          ) : (
            <div className={styles.gaps}>
              <Histogram {...gaps} />
              <Zones {...gaps} />
            </div>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Histogram({ bins, binMs, gapMs }: Gaps): ReactNode {
  const view = useView();
  const router = useRouter();
  const bars = bins.map((bin) => ({
    ...bin,
    middleMs: (bin.fromMs ?? (bin.toMs ?? 0) - binMs) + binMs / 2,
    fill: ZONES.find(({ toMs }) => (bin.toMs ?? Infinity) <= (toMs ?? Infinity))?.colour,
  }));
  const [firstMs, lastMs] = [bins[0]?.toMs ?? 0, bins.at(-1)?.fromMs ?? 0];
  const client = useQueryClient();
  const open = (bin: Band): void => {
    void client.resetQueries({ queryKey: ["list"] });
    router.push(view.turnsLink(turnsIn(bin)));
  };
  const tooltipAt = (middleMs: unknown): ReactNode => {
    const bin = bars.find((bar) => bar.middleMs === middleMs);
    if (!bin) return null;
    const row = { label: countOf(bin.turns, "turn"), value: formatShare(ratio(bin.turns, gapMs.count)) };
    return <ChartTooltip title={bandLabel(bin)} rows={[row]} />;
  };
  return (
    <ResponsiveContainer height={220} className={styles.histogram}>
      <BarChart
        data={bars}
        title="Turns by gap"
        barCategoryGap={0.5}
        margin={{ top: 18, right: 24, bottom: 0, left: 0 }}
      >
        <CartesianGrid {...GRID} />
        <XAxis
          dataKey="middleMs"
          type="number"
          domain={[firstMs - binMs, lastMs + binMs]}
          ticks={[0, 0.25, 0.5, 0.75, 1].map((part) => part * lastMs)}
          tickFormatter={(ms: number) => (ms === lastMs ? `${formatCount(ms)}+\u00a0ms` : formatCount(ms))}
          {...AXIS}
        />
        <YAxis width={48} allowDecimals={false} tickFormatter={formatCount} niceTicks="snap125" {...AXIS} />
        <Tooltip {...TOOLTIP} content={({ label }) => tooltipAt(label)} />
        <ReferenceArea
          x1={HUMAN_GAP_MS.from}
          x2={HUMAN_GAP_MS.to}
          fill="var(--good)"
          fillOpacity={0.18}
          label={{ value: "People", position: "top", fill: "var(--good)", fontSize: 12 }}
        />
        <Bar
          dataKey="turns"
          isAnimationActive={false}
          background={{ fill: "transparent" }}
          onClick={({ payload }) => open(payload as Band)}
        />
      </BarChart>
    </ResponsiveContainer>
  );
}

function Zones(gaps: Gaps): ReactNode {
  const view = useView();
  return (
    <Table
      label="Gaps by how they feel"
      rows={ZONES.map((zone) => ({ ...zone, turns: turnsWithin(gaps, zone) }))}
      columns={[
        {
          title: "Gap",
          cell: (zone) => (
            <>
              <ColouredName colour={zone.colour}>{zone.label}</ColouredName>
              <Detail>{bandLabel(zone)}</Detail>
            </>
          ),
        },
        {
          title: "Turns",
          kind: "number",
          cell: (zone) => <Figure to={view.turns(turnsIn(zone), zone.turns)}>{formatCount(zone.turns)}</Figure>,
        },
        { title: "Share", kind: "number", cell: ({ turns }) => formatShare(ratio(turns, gaps.gapMs.count)) },
      ]}
    />
  );
}
