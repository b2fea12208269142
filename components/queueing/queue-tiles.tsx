import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { plannable } from "../../lib/queueing/capacity";
import { formatLoad, loadLabel } from "../../lib/queueing/capacity-wording";
import type { Serving } from "../../lib/queueing/pools";
import { useView, type Change, type View } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Tile, Tiles } from "../ui/tile";
import { formatMoment, timeOf } from "../ui/time";

export type Queueing = ReplyOf<"queueing">;

const AROUND_PEAK_MS = 30_000;

/** For `view.turnsLink`: the turns that an engine served. The view's own filters are narrower, and stay. */
function servedTurns(serving: Serving | null, view: View): Change {
  const { services = [], models = [], stages = [] } = serving ?? {};
  const link = { service: services, ...(stages.length === 1 && { [`${stages.join()}Model`]: models }) };
  return Object.fromEntries(Object.entries(link).filter(([name]) => view.get(name) === null));
}

const NO_POINT: Record<Queueing["capacity"]["state"], [value: string, why: string]> = {
  found: ["", ""],
  roughly: ["Unclear", "too few turns near it"],
  not_reached: ["Not reached", "at any load here"],
  missed_when_idle: ["None", "the budget is missed at light load"],
  missed_throughout: ["Unknown", "missed at every load here"],
  not_the_engine: ["None", "the misses are not the engine's"],
  too_few_turns: ["Unknown", "too few turns"],
};

export function QueueTiles({ serving, services, slowest, capacity }: Queueing): ReactNode {
  const view = useView();
  const { breakingPoint, low, high, peak, headroom, isPerReplica, state, budgetMs, turns, turnsLeftOut } =
    plannable(capacity);
  const forBudget = capacity.looser ? ` at ${formatMs(budgetMs)}` : "";
  const served = servedTurns(serving, view);
  const slowestTurns = view.turns({ ...served, minWaitMs: slowest.fromMs, _sort: "wait" }, slowest.turns);
  const peakMs = Date.parse(peak?.at ?? "");
  const aroundPeak = {
    ...served,
    from: timeOf(peakMs - AROUND_PEAK_MS || null),
    to: timeOf(peakMs + AROUND_PEAK_MS || null),
  };
  const unit = isPerReplica ? "calls per replica" : "concurrent calls";
  const all = turns + turnsLeftOut;
  return (
    <Tiles>
      <Tile
        label="P99 wait"
        value={formatMs(slowest.fromMs)}
        isBad={
          services.every((service) => view.hasBudget(service)) &&
          (slowest.fromMs ?? 0) > (capacity.budgetMs ?? Infinity)
        }
        to={slowestTurns}
        about="From the end of speech to the first audio. A turn with no audio counts for as long as its caller waited."
      >
        {all < TURNS_FOR_P99 ? "the slowest of only" : "of"} {countOf(all, "turn")}
      </Tile>
      <Tile
        label="Of that, queueing"
        value={slowest.queueShare === null ? null : formatShare(slowest.queueShare)}
        to={slowestTurns}
        about="The share of the slowest turns' wait, those at or above the P99, that was spent in an engine's queue. Turns that report no queue time are left out."
      >
        {slowest.reporting < slowest.turns && `${formatCount(slowest.reporting)} of `}
        {countOf(slowest.turns, "slowest turn")} {slowest.reporting < slowest.turns && "report it"}
      </Tile>
      <Tile
        label="Breaking point"
        value={breakingPoint === null ? NO_POINT[state][0] : formatLoad(breakingPoint)}
        about="The load at which the P99 passes the budget, from a curve fitted to the turns at each load. The range beside it is an 80% confidence interval."
      >
        {breakingPoint === null
          ? NO_POINT[state][1]
          : `${unit}${forBudget}${low !== null && high !== null ? `, likely ${formatLoad(low)} to ${formatLoad(high)}` : ""}`}
      </Tile>
      <Tile
        label="Recent peak"
        value={peak && formatLoad(peak.load)}
        about="The highest load in the last 24 hours of these turns. It counts every call that the engine serves, whatever the filters, scaled up by each service's sampleRate."
      >
        {peak && (
          <>
            {unit},{" "}
            <Link href={view.turnsLink(aroundPeak)} style={{ textDecoration: "underline" }}>
              {formatMoment(peak.at, view.timeZone)}
            </Link>
          </>
        )}
      </Tile>
      <Tile
        label={`Headroom${forBudget}`}
        value={headroom === null ? "Unknown" : headroom < 0 ? "None" : `${Math.floor(100 * headroom)}%`}
        isBad={headroom !== null && headroom < 0}
        about="The share of the breaking point that the recent peak left free."
      >
        {headroom === null || !peak || breakingPoint === null
          ? "without a breaking point"
          : headroom < 0
            ? `the peak was ${Math.ceil(-100 * headroom)}% past it`
            : `${loadLabel(breakingPoint - peak.load, isPerReplica)} to spare`}
      </Tile>
    </Tiles>
  );
}
