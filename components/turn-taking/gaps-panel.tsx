import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, ReferenceArea, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { ratio } from "../../lib/overview/summary";
import { bandsBetween, HUMAN_GAP_MS, turnsWithin, type Band, type Gaps } from "../../lib/turn-taking/outcomes";
import { bandLabel } from "../../lib/turn-taking/wording";
import { AXIS, ChartTooltip, GRID } from "../charts/chart";
import { useApi } from "../hooks/use-api";
import { useView, type View } from "../hooks/use-view";
import { Empty, Explain, Loaded, Panel } from "../ui/panel";
import { OUTCOME_COLOURS } from "./colours";
import { Opener, Small } from "./parts";
import styles from "./quality.module.css";
import { TurnsBehind } from "./turns-behind";

const NEGATIVE_LIST = "negative-gaps";

const FEELINGS = [
  { label: "Before the user finished", colour: OUTCOME_COLOURS.cut_off },
  { label: "Feels natural", colour: "light-dark(#3c9d68, #5bd08e)" },
  { label: "Noticed", colour: "var(--p50)" },
  { label: "Invites talking over", colour: OUTCOME_COLOURS.collision },
];
const ZONES = bandsBetween([0, HUMAN_GAP_MS.noticed, HUMAN_GAP_MS.talkedOver]).map((band, position) => ({
  ...band,
  ...FEELINGS[position],
}));

const isNegative = ({ fromMs }: Band): boolean => fromMs === null || fromMs < 0;
const linkTo = (view: View, { fromMs, toMs }: Band): string => {
  // A latency filter that is already set must not be widened.
  const [least, most] = [Number(view.get("minLatencyMs") ?? 0), Number(view.get("maxLatencyMs") ?? Infinity)];
  return view.turnsLink({
    minLatencyMs: Math.max(fromMs ?? 0, least),
    maxLatencyMs: toMs === null ? undefined : Math.min(toMs, most),
  });
};

export function GapsPanel(): ReactNode {
  const view = useView();
  const query = useApi("gaps", view.filter, { refresh: "calm" });
  return (
    <Panel
      title="Gaps"
      hint={`From the end of the user's speech to the first audio. People leave ${HUMAN_GAP_MS.from} to ${HUMAN_GAP_MS.to} ms.`}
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
      {view.get("_open") === NEGATIVE_LIST && (
        <TurnsBehind title="Turns with a negative gap" timing={{ maxGapMs: 0 }} />
      )}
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
  const open = (bin: Band): void => {
    if (isNegative(bin)) view.choose({ _open: NEGATIVE_LIST });
    else router.push(linkTo(view, bin));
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
        <Tooltip
          isAnimationActive={false}
          cursor={{ fill: "var(--sunken)" }}
          content={({ label }) => tooltipAt(label)}
        />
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
  const { count, p50 } = gaps.gapMs;
  return (
    <div className="stack" style={{ gap: 6 }}>
      <p>
        The median is <strong>{formatMs(p50)}</strong>, over {countOf(count, "turn")}.{" "}
        <Explain name="Gaps">
          Where the client reports its wait, this is what the caller heard. Elsewhere it is measured at the agent, and
          callers wait longer than shown. A turn with no audio has no gap. The first and last bars hold all that lies
          beyond them.
        </Explain>
      </p>
      <table>
        <tbody>
          {ZONES.map((zone) => (
            <tr key={zone.label}>
              <th scope="row">
                <span className={styles.swatch} style={{ background: zone.colour }} />
                {isNegative(zone) ? (
                  <Opener list={NEGATIVE_LIST}>{zone.label}</Opener>
                ) : (
                  <Link href={linkTo(view, zone)} prefetch={false}>
                    {zone.label}
                  </Link>
                )}
                <div style={{ marginLeft: 18 }}>
                  <Small>{bandLabel(zone)}</Small>
                </div>
              </th>
              <td className="number muted">{formatCount(turnsWithin(gaps, zone))}</td>
              <td className="number">{formatShare(ratio(turnsWithin(gaps, zone), count))}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
