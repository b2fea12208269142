"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import type { WhySlow } from "../../lib/analysis/why-slow";
import { whySentences } from "../../lib/analysis/why-wording";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { ChangeList, SampleNote } from "../changes/change-list";
import { LatencyPanel } from "../charts/latency-panel";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { HeatmapPanel } from "../overview/heatmap-panel";
import { PageHeading } from "../shell/page-heading";
import { describeSelection, selecting, selectionIn, timeOf } from "../shell/selection";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Panel, Tile, Tiles } from "../ui/panel";
import styles from "./analysis.module.css";
import { Answer } from "./answer";
import { FindingsPanel } from "./findings-panel";
import { WaitPanel } from "./wait-panel";
import { selectedTurns, turnsInTime } from "./why-links";

const CHARTS = ["percentiles", "heatmap"] as const;

export function WhySlowView(): ReactNode {
  const view = useView();
  const selection = selectionIn(view);
  const selected = {
    selectedFrom: timeOf(selection?.fromMs),
    selectedTo: timeOf(selection?.toMs),
    selectedMinMs: selection?.minLatencyMs,
    selectedMaxMs: selection?.maxLatencyMs,
  };
  const question = { ...view.filter, budget: view.budget, ...selected };
  const answer = useApi("whySlow", question, { refresh: "calm" });
  const cause = useApi("queueCause", question, { refresh: "calm" });
  // One question's verdict must not be read with another's answer.
  const engine = cause.isPlaceholderData || answer.isPlaceholderData ? null : (cause.data?.verdict ?? null);
  const summary = useApi("summary", view.filter, { refresh: "calm", enabled: answer.data?.selected.turns === 0 });
  const isBand = typeof (selected.selectedMinMs ?? selected.selectedMaxMs) === "number";
  const chart = (view.get("_chart") ?? (isBand ? "heatmap" : null)) === "heatmap" ? "heatmap" : "percentiles";
  const Chart = chart === "heatmap" ? HeatmapPanel : LatencyPanel;
  return (
    <>
      <PageHeading title="Why slow?" hasBudget />
      <Loaded query={answer}>
        {(why) => {
          if (why.selected.turns === 0 && summary.data?.turns === 0) return <NoMatches />;
          const hasFigures = why.conclusion !== "nothing_selected" && why.conclusion !== "nothing_else";
          return (
            <div aria-busy={answer.isPlaceholderData} className={`stack ${styles.result}`}>
              <Answer sentences={whySentences(why, engine)} />
              {hasFigures && why.conclusion !== "not_slower" && (why.conclusion === "queue" || engine) && (
                <p>
                  <Link
                    href={view.link("/gpu/", { ...selecting(selection ?? {}), _engine: engine?.pools[0] })}
                    prefetch={false}
                  >
                    See the queue, and how many calls fit
                  </Link>
                </p>
              )}
              <SampleNote {...why} />
              {why.changes.length > 0 && (
                <Panel title="What changed" hint="The largest first, by the time that callers lost or saved.">
                  <ChangeList changes={why.changes} />
                </Panel>
              )}
              {hasFigures && selection && <Figures why={why} />}
              <div className={styles.pair}>
                {hasFigures && selection && <WaitPanel why={why} />}
                <div className={styles.chart}>
                  <div role="group" aria-label="Chart" className={`row ${styles.likely}`}>
                    <span className="muted">Select on</span>
                    {CHARTS.map((name) => (
                      <button key={name} aria-pressed={chart === name} onClick={() => view.choose({ _chart: name })}>
                        the {name}
                      </button>
                    ))}
                  </div>
                  <Chart
                    budgetMs={why.budgetsDiffer ? null : why.budget.totalMs}
                    asksWhy={false}
                    changes={why.selection === "over_budget" ? why.changes : undefined}
                  />
                </div>
              </div>
              {hasFigures && !selection && (
                <>
                  {why.budgetsDiffer && (
                    <p className="muted">These services have different budgets, and each turn is held to its own.</p>
                  )}
                  <Figures why={why} />
                  <WaitPanel why={why} />
                </>
              )}
              {hasFigures &&
                (why.selection !== "time" || why.findings.some(({ isChange }) => !isChange)) &&
                why.conclusion !== "not_slower" && <FindingsPanel why={why} />}
            </div>
          );
        }}
      </Loaded>
    </>
  );
}

function Figures({ why }: { why: WhySlow }): ReactNode {
  const view = useView();
  const selection = selectionIn(view);
  const { selected, rest, usual, budget } = why;
  const turns = selectedTurns(selection, why);
  const subject = selection ? describeSelection(selection, view.timeZone) : "Turns over their budget";
  const inRest = (text: string): string =>
    usual.turns === 0 ? "no other turns" : why.selection === "time" ? `${text} usually` : `${text} in the rest`;
  return (
    <Tiles>
      <Tile
        label={selection ? "Selected turns" : `Over ${why.budgetsDiffer ? "budget" : formatMs(budget.totalMs)}`}
        value={formatCount(selected.turns)}
        href={view.turnsLink(turns)}
        about={`${subject}, those with no audio included. They are held against the rest of the range${why.selection === "time" ? ", less any other trouble in it" : ""}.`}
      >
        {formatShare(selected.turns / (selected.turns + rest.turns))} of turns, in {countOf(selected.calls, "call")}
      </Tile>
      <Tile
        label="Mean wait"
        value={formatMs(selected.waitMs)}
        href={view.turnsLink(turns)}
        about="From the end of speech to the first audio. A turn with no audio counts for as long as its caller waited."
      >
        {inRest(formatMs(usual.waitMs))}
      </Tile>
      <Tile
        label="Mean queueing"
        value={selected.queueMs === null ? null : formatMs(selected.queueMs)}
        href={view.turnsLink({ ...turns, minQueueMs: 1 })}
        about="Time in an engine's queue, which is part of the stages' time. A turn that does not report it counts as none, or is left out if it got no audio."
      >
        {inRest(formatMs(usual.queueMs))}
      </Tile>
      <Tile
        label="No audio"
        value={formatCount(selected.noAudioTurns)}
        href={view.turnsLink({ ...turns, noAudio: true })}
        about="The agent made no sound, and a request failed or the caller waited over a second. No percentile counts these turns."
      >
        {selected.unansweredTurns > 0 && (
          <>
            <Link
              className={styles.inline}
              href={view.turnsLink({ ...turnsInTime(selection), outcome: "unanswered" })}
              prefetch={false}
            >
              {formatCount(selected.unansweredTurns)} unanswered
            </Link>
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
