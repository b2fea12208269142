"use client";
import type { ReactNode } from "react";
import type { WhySlow } from "../../lib/analysis/why-slow";
import { whySentences } from "../../lib/analysis/why-wording";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { proposedTotalMs } from "../../lib/budget/budget";
import { BudgetOffer } from "../budget/budget-offer";
import { useFocus } from "../budget/use-focus";
import { ChangeList, SampleNote } from "../changes/change-list";
import { ABOUT_HEATMAP, LatencyHeatmap } from "../charts/heatmap";
import { ABOUT_LATENCY, LatencyChart } from "../charts/latency-chart";
import { describeSelection, keeping, selectionIn } from "../charts/selection";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { Segments } from "../ui/choosers";
import { Figure, Link } from "../ui/link";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Panel } from "../ui/panel";
import { Tile, Tiles } from "../ui/tile";
import { timeOf } from "../ui/time";
import { Answer } from "../ui/verdict";
import styles from "./analysis.module.css";
import { FindingsPanel } from "./findings-panel";
import { WaitPanel } from "./wait-panel";
import { selectedTurns, type Why } from "./why-links";

export function WhySlowView(): ReactNode {
  const view = useView();
  const selection = selectionIn(view);
  const budgets = useApi("budgets", { ...view.filter, budget: view.budget }, { refresh: "calm" });
  const { focus, active } = useFocus(budgets.data?.services ?? []);
  const budgeted = active.filter(({ service }) => view.hasBudget(service)).length;
  const hasBudget = budgeted === active.length;
  // With no budget at all, the slow turns are those well over the median.
  const medianMs = budgeted === 0 && focus?.latencyMs.p50;
  const standInMs = medianMs ? proposedTotalMs(medianMs) : undefined;
  const question = {
    ...view.filter,
    budget: standInMs ?? view.budget,
    selectedFrom: timeOf(selection?.fromMs),
    selectedTo: timeOf(selection?.toMs),
    selectedMinMs: selection?.minLatencyMs,
    selectedMaxMs: selection?.maxLatencyMs,
  };
  const asking = { refresh: "calm", enabled: !budgets.isPending && !budgets.isPlaceholderData } as const;
  const answer = useApi("whySlow", question, asking);
  const cause = useApi("queueCause", question, asking);
  // One question's verdict must not be read with another's answer.
  const engine = cause.isPlaceholderData || answer.isPlaceholderData ? null : (cause.data?.verdict ?? null);
  return (
    <>
      <PageHeading title="Why slow?" hasBudget />
      <Loaded query={answer}>
        {(why) => {
          if (why.selected.turns === 0 && budgets.data && !focus) return <NoMatches />;
          const hasFigures = why.conclusion !== "nothing_selected" && why.conclusion !== "nothing_else";
          const isSlower = hasFigures && why.conclusion !== "not_slower";
          const toQueue = isSlower && (why.conclusion === "queue" || engine) && (
            <Link key="queue" href={view.link("/gpu/", { ...keeping(view), _engine: engine?.pools[0] })}>
              See the queue, and how many calls fit
            </Link>
          );
          return (
            <>
              <Answer sentences={[...whySentences(why, engine), toQueue]} />
              {focus && !selection && active.length === 1 && <BudgetOffer {...focus} />}
              <SampleNote {...why} />
              <div className={styles.pair}>
                <ChartPanel why={why} budgetMs={why.budgetsDiffer || !hasBudget ? null : why.budget.totalMs} />
                {hasFigures && <WaitPanel why={why} />}
              </div>
              {why.changes.length > 0 && (
                <Panel title="What changed" about="The largest first, by the time that callers lost or saved.">
                  <ChangeList changes={why.changes} />
                </Panel>
              )}
              {hasFigures && <Figures why={{ ...why, standInMs }} />}
              {isSlower && (why.selection !== "time" || why.findings.some(({ isChange }) => !isChange)) && (
                <FindingsPanel why={{ ...why, standInMs }} />
              )}
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function ChartPanel({ why, budgetMs }: { why: WhySlow; budgetMs: number | null }): ReactNode {
  const view = useView();
  const isBand = (view.get("_minMs") ?? view.get("_maxMs")) !== null;
  const isHeatmap = (view.get("_chart") ?? (isBand ? "heatmap" : null)) === "heatmap";
  return (
    <Panel
      title="Latency"
      about={isHeatmap ? ABOUT_HEATMAP : ABOUT_LATENCY}
      aside={
        <Segments
          label="Chart"
          value={isHeatmap ? "heatmap" : "percentiles"}
          options={[
            ["percentiles", "Percentiles"],
            ["heatmap", "Heatmap"],
          ]}
          onChange={(_chart) => view.choose({ _chart })}
        />
      }
    >
      {isHeatmap ? (
        <LatencyHeatmap budgetMs={budgetMs} />
      ) : (
        <LatencyChart budgetMs={budgetMs} changes={why.selection === "over_budget" ? why.changes : undefined} />
      )}
    </Panel>
  );
}

function Figures({ why }: { why: Why }): ReactNode {
  const view = useView();
  const selection = selectionIn(view);
  const { selected, rest, usual, budget } = why;
  const turns = selectedTurns(view, why);
  const subject = selection
    ? describeSelection(selection, view.timeZone)
    : "Turns over their service's budget, or with none set over the median, rounded up";
  const inRest = (text: string): string =>
    usual.turns === 0 ? "no other turns" : why.selection === "time" ? `${text} usually` : `${text} in other turns`;
  return (
    <Tiles>
      <Tile
        label={selection ? "Selected turns" : `Over ${why.budgetsDiffer ? "budget" : formatMs(budget.totalMs)}`}
        value={formatCount(selected.turns)}
        to={view.turns(turns, selected.turns)}
        about={`${subject}, those with no audio included. They are compared with the rest of the range${why.selection === "time" ? ", leaving out any other trouble in it" : ""}.`}
      >
        {formatShare(selected.turns / (selected.turns + rest.turns))} of turns, in {countOf(selected.calls, "call")}
      </Tile>
      <Tile
        label="Mean wait"
        value={formatMs(selected.waitMs)}
        to={view.turns(turns, selected.turns)}
        about="From the end of speech to the first audio. A turn with no audio counts for as long as its caller waited."
      >
        {inRest(formatMs(usual.waitMs))}
      </Tile>
      {selected.queueMs !== null && (
        <Tile
          label="Mean queue time"
          value={formatMs(selected.queueMs)}
          to={view.turns({ ...turns, _sort: "queue" }, selected.turns)}
          about="Time in an engine's queue, which is part of the stages' time. A turn that does not report it counts as none, or is left out if it got no audio."
        >
          {inRest(formatMs(usual.queueMs))}
        </Tile>
      )}
      <Tile
        label="No audio"
        value={formatCount(selected.noAudioTurns)}
        to={view.turns({ ...turns, noAudio: true }, selected.noAudioTurns)}
        about="The agent made no sound, and a request failed or the caller waited over a second. No percentile counts these turns."
      >
        {selected.unansweredTurns > 0 && (
          <>
            <Figure to={view.turns({ ...turns, noAudio: true, outcome: "unanswered" }, selected.unansweredTurns)}>
              {formatCount(selected.unansweredTurns)} unanswered
            </Figure>
            ;{" "}
          </>
        )}
        {inRest(
          why.selection === "time" ? formatShare(usual.noAudioTurns / usual.turns) : formatCount(usual.noAudioTurns),
        )}
      </Tile>
    </Tiles>
  );
}
