import Link from "next/link";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import { formatSpan, serviceLabel } from "../../lib/overview/now";
import { CALL_QUIET_MS, formatRate, type Period } from "../../lib/overview/periods";
import { ratio } from "../../lib/overview/summary";
import { OUTCOMES } from "../../lib/turns/turn";
import { useApi } from "../hooks/use-api";
import { useView, type View } from "../hooks/use-view";
import { Tile } from "../ui/panel";
import { formatMoment } from "../ui/time";
import { Change } from "./change";
import styles from "./overview.module.css";

type Props = Pick<ReplyOf<"overview">, "period" | "services"> & {
  /** Null when the services' budgets differ. */
  budgetMs: number | null;
};

interface Metric {
  label: string;
  of: (period: Period) => number | null;
  format: (value: number) => string;
  worse?: "up" | "down";
  about: string;
  href: string;
  /** What the figure rests on. */
  basis: ReactNode;
  isBad?: boolean;
}

const NO_COMPARISON = {
  no_start: "Pick a range with a start to compare it with the period before.",
  no_turns: "No comparison: the period before has no turns.",
  partial: "No comparison: the data begins partway through the period before.",
};

function metricsOf({ period, services, budgetMs }: Props, view: View): Metric[] {
  const { coverage, latencyMs, queueMs } = period;
  const [fromMs, toMs] = [Date.parse(period.from), Date.parse(period.to)];
  const scaled = services.some(({ sampleRate }) => sampleRate < 1) ? ", scaled" : "";
  const measured = countOf(latencyMs.count, "turn");
  const isThin = latencyMs.count > 0 && latencyMs.count < TURNS_FOR_P99;
  const percentile = (name: "p50" | "p95" | "p99", basis: string): Metric => ({
    label: name.toUpperCase(),
    of: (some) => some.latencyMs[name],
    format: formatMs,
    worse: "up",
    about: `${name.slice(1)}% of measured turns waited no longer than this, from the end of speech to the first audio. Red is over budget. Unanswered turns have no latency, and are not in it.`,
    href: view.turnsLink({ minLatencyMs: latencyMs[name] ?? undefined }),
    basis: (
      <>
        {basis}
        {isIncomplete(coverage) && (
          <>
            ,{" "}
            <Link href={view.turnsLink({ unmeasured: true })} prefetch={false} className={`${styles.aside} bad`}>
              {formatCount(coverage.unmeasured)} unmeasured
            </Link>
          </>
        )}
      </>
    ),
    isBad: budgetMs !== null && (latencyMs[name] ?? 0) > budgetMs,
  });
  const share = { format: formatShare, worse: "up" } as const;
  return [
    percentile("p50", `${formatCount(latencyMs.count)} of ${formatCount(coverage.utterances)} measured`),
    percentile("p95", `of ${measured}`),
    percentile("p99", isThin ? `the slowest of only ${measured}` : `of ${measured}`),
    {
      ...share,
      label: "Over budget",
      of: (some) => ratio(some.overBudget, some.latencyMs.count),
      about: "The share of measured turns that took longer than their own service's budget.",
      href: budgetMs === null ? view.link("/budget/") : view.turnsLink({ minLatencyMs: budgetMs + 1 }),
      basis: `${countOf(period.overBudget, "turn")} over ${budgetMs === null ? "their own" : formatMs(budgetMs)}`,
    },
    {
      label: "Queue P95",
      of: (some) => some.queueMs.p95,
      format: formatMs,
      worse: "up",
      about: "How long a turn's requests waited in engines' queues, of the turns that say. It is part of the latency.",
      href: view.turnsLink({ minQueueMs: queueMs.p95 ?? undefined }),
      basis: `of ${countOf(queueMs.count, "turn")}`,
    },
    {
      label: "Calls in progress",
      of: (some) => some.callsInProgress,
      format: formatCount,
      about:
        "Calls that were heard from in the last minute, and are not known to have ended. A call shows once its first turn arrives; one whose end is never sent stays for a minute.",
      href: view.link("/conversations/", { from: new Date(toMs - CALL_QUIET_MS).toISOString() }),
      basis: (view.get("to") ? "at the range's end" : "heard in the last minute") + scaled,
    },
    {
      label: "Turns per second",
      of: (some) => some.turnsPerSecond,
      format: formatRate,
      about:
        "The mean over the range, or since the data begins. A sampled service's turns are scaled up by its sampleRate.",
      href: view.turnsLink(),
      basis: `${countOf(period.turns, "turn")} in ${formatSpan(Math.max(toMs - fromMs, 0) + 500)}${scaled}`,
    },
    {
      ...share,
      label: "Turn-taking accuracy",
      of: (some) => ratio(some.clean, some.judged),
      worse: "down",
      about:
        "The share of judged turns with no cut-off, collision, dead air or missing answer. It is inferred from timing.",
      href: view.turnsLink({ outcome: OUTCOMES.filter((outcome) => outcome !== "clean") }),
      basis: `of ${countOf(period.judged, "judged turn")}`,
    },
    {
      label: "Barge-in rate",
      of: (some) => ratio(some.answersBargedInto, some.answers),
      format: formatShare,
      about: "The share of answers that the agent broke off because the user spoke, of sources that can tell.",
      href: view.turnsLink({ overlap: "barge_in" }),
      basis: `of ${countOf(period.answers, "answer")}`,
    },
    {
      ...share,
      label: "Errors",
      of: (some) => ratio(some.failed, some.turns),
      about:
        "The share of turns in which a request ended with an error, even if a fallback then answered. A turn can also go unanswered with no error.",
      href: view.turnsLink({ failed: true }),
      basis: (
        <>
          {formatCount(period.failed)} failed,{" "}
          <Link href={view.turnsLink({ outcome: "unanswered" })} prefetch={false} className={styles.aside}>
            {formatCount(period.unanswered)} unanswered
          </Link>
        </>
      ),
    },
  ];
}

export function HeadlineTiles(props: Props): ReactNode {
  const view = useView();
  const query = useApi("periodBefore", { ...view.filter, budget: view.budget }, { refresh: "calm" });
  // What is left over from another range or filter would make a false comparison.
  const { period: before, missing } = (query.isPlaceholderData || query.error ? null : query.data) ?? {};
  const sampled = props.services
    .filter(({ sampleRate }) => sampleRate < 1)
    .map(({ service, sampleRate }) => `${serviceLabel(service)} sends ${formatShare(sampleRate)} of its calls`);
  return (
    <>
      <div className={styles.tiles}>
        {metricsOf(props, view).map(({ label, of, format, worse, about, href, basis, isBad }) => {
          const value = of(props.period);
          const text = value === null ? null : format(value);
          return (
            <Tile key={label} label={label} value={text} tone={isBad ? "bad" : undefined} about={about} href={href}>
              {before && (
                <span className={styles.before}>
                  <Change value={value} before={of(before)} format={format} worse={worse} />
                </span>
              )}
              {basis}
            </Tile>
          );
        })}
      </div>
      <p className={styles.footnote}>
        {before &&
          `Compared with ${formatMoment(before.from, view.timeZone)} to ${formatMoment(before.to, view.timeZone)}.`}
        {missing && NO_COMPARISON[missing]}
        {query.error && "The period before could not be fetched."}
        {props.budgetMs === null && " These services have different budgets, and each turn is held to its own."}
        {sampled.length > 0 &&
          ` ${sampled.join(", ")}, so calls in progress and turns per second are scaled up. All else is of the turns received.`}
      </p>
    </>
  );
}
