import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import { serviceLabel } from "../../lib/overview/now";
import { rateUnitFor, type Period, type TrafficPoint } from "../../lib/overview/periods";
import { ratio } from "../../lib/overview/summary";
import { BAD_OUTCOMES } from "../../lib/turns/turn";
import { PERCENTILES, Sparkline } from "../charts/chart";
import { useApi } from "../hooks/use-api";
import { useView, type View } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Tile, Tiles, type TileProps } from "../ui/tile";
import { Trend } from "./trend";

type Overview = ReplyOf<"overview">;

interface Metric extends Omit<TileProps, "value"> {
  of: (counts: Omit<TrafficPoint, "at">) => number | null;
  format: (value: number) => string;
  worse?: "up" | "down";
}

function usePeriodBefore(): Period | null {
  const view = useView();
  const query = useApi("periodBefore", { ...view.filter, budget: view.budget }, { refresh: "calm" });
  // What is left over from another range or filter would make a false comparison.
  return (query.isPlaceholderData || query.error ? null : query.data?.period) ?? null;
}

function MetricTile({ of, format, worse, period, ...tile }: Metric & { period: Period }): ReactNode {
  const [value, before] = [of(period), usePeriodBefore()];
  return (
    <Tile
      {...tile}
      value={value === null ? null : format(value)}
      change={before && <Trend value={value} before={of(before)} format={format} worse={worse} />}
    />
  );
}

function metricsOf({ period, services }: Overview, budgetMs: number | null, view: View): (Metric | false)[] {
  const { turns, latencyMs, queueMs, overBudget, judged, clean, answers, answersBargedInto, failed } = period;
  const { noAudio } = period.coverage;
  const sampled = services
    .filter(({ sampleRate }) => sampleRate < 1)
    .map(({ service, sampleRate }) => ` ${serviceLabel(service)} sends ${formatShare(sampleRate)} of its calls.`);
  const rate = rateUnitFor(period.turnsPerSecond ?? 1);
  const share = { format: formatShare, worse: "up" } as const;
  return [
    services.every(({ service }) => view.hasBudget(service)) && {
      ...share,
      label: "Over budget",
      of: (some) => ratio(some.overBudget, some.latencyMs.count),
      about: "The share of measured turns that took longer than their own service's budget.",
      to: view.turns({ overBudget: "latency" }, overBudget),
      children: `${formatCount(overBudget)} of ${formatCount(latencyMs.count)}${budgetMs === null ? " turns" : ` over ${formatMs(budgetMs)}`}`,
    },
    {
      ...share,
      label: "Turn-taking accuracy",
      of: (some) => ratio(some.clean, some.judged),
      worse: "down",
      about:
        "Of the turns with a known outcome, the share with no cut-off, collision, dead air or missing answer. It is inferred from timing.",
      to: view.turns({ outcome: "clean" }, clean),
      children: judged > 0 && (
        <>
          <Figure to={view.turns({ outcome: BAD_OUTCOMES }, judged - clean)}>
            {formatCount(judged - clean)} faulty
          </Figure>{" "}
          of {formatCount(judged)}
        </>
      ),
    },
    answers > 0 && {
      label: "Barge-in rate",
      of: (some) => ratio(some.answersBargedInto, some.answers),
      format: formatShare,
      about: "The share of answers that the agent broke off because the user spoke, of sources that can tell.",
      to: view.turns({ overlap: "barge_in" }, answersBargedInto),
      children: `${formatCount(answersBargedInto)} of ${countOf(answers, "answer")}`,
    },
    queueMs.count > 0 && {
      label: "Queue P95",
      of: (some) => some.queueMs.p95,
      format: formatMs,
      worse: "up",
      about: "How long a turn's requests waited in inference servers' queues. It is part of the latency.",
      to: view.turnsFrom(queueMs.p95, { _sort: "queue" }, "minQueueMs"),
      children: `P99 ${formatMs(queueMs.p99)}`,
    },
    {
      ...share,
      label: "Errors",
      of: (some) => ratio(some.failed, some.turns),
      about:
        "The share of turns in which a request ended with an error, even if a fallback then answered. A turn can also get no audio with no error.",
      to: view.turns({ failed: true }, failed),
      children: (
        <>
          {formatCount(failed)} failed;{" "}
          <Figure to={view.turns({ noAudio: true }, noAudio)}>{formatCount(noAudio)} no audio</Figure>
        </>
      ),
    },
    {
      label: `Turns per ${rate.unit}`,
      of: (some) => some.turnsPerSecond,
      format: rate.format,
      about: `The mean over the range, or since the data begins. A call is in progress if it was heard from in the last minute and is not known to have ended. Both figures are scaled up for a sampled service.${sampled.join("")}`,
      to: view.turns({}, turns),
      children: `${countOf(period.callsInProgress, "call")} ${view.get("to") ? "at the end" : "in progress"}${sampled.length > 0 ? ", scaled" : ""}`,
    },
  ];
}

/** `budgetMs` is null unless the services share one. */
export function HeadlineTiles({ budgetMs, ...overview }: Overview & { budgetMs: number | null }): ReactNode {
  const view = useView();
  const traffic = useApi("traffic", { ...view.filter, budget: view.budget }, { refresh: "steady" });
  const points = traffic.isPlaceholderData ? [] : (traffic.data?.points ?? []);
  return (
    <Tiles>
      {metricsOf(overview, budgetMs, view).map(
        (metric) =>
          metric && (
            <MetricTile
              key={metric.label}
              {...metric}
              period={overview.period}
              picture={<Sparkline values={points.map(metric.of)} colour="var(--accent)" />}
            />
          ),
      )}
    </Tiles>
  );
}

/** They are also the key to the latency chart. */
export function Percentiles({ period, budgetMs }: { period: Period; budgetMs: number | null }): ReactNode {
  const view = useView();
  const { latencyMs, coverage } = period;
  const isThin = latencyMs.count > 0 && latencyMs.count < TURNS_FOR_P99;
  return (
    <Tiles isBare>
      {PERCENTILES.toReversed().map((name) => (
        <MetricTile
          key={name}
          label={name.toUpperCase()}
          colour={`var(--${name})`}
          period={period}
          of={(some) => some.latencyMs[name]}
          format={formatMs}
          worse="up"
          to={view.turnsFrom(latencyMs[name])}
          isBad={budgetMs !== null && (latencyMs[name] ?? 0) > budgetMs}
        >
          {name === "p99" && (
            <>
              {isThin ? "slowest of only" : "of"} {countOf(latencyMs.count, "turn")}
              {isIncomplete(coverage) && (
                <span className="bad">
                  {", "}
                  <Figure to={view.turns({ unmeasured: true }, coverage.unmeasured)}>
                    {formatCount(coverage.unmeasured)} unmeasured
                  </Figure>
                </span>
              )}
            </>
          )}
        </MetricTile>
      ))}
    </Tiles>
  );
}
