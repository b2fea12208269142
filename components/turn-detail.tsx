"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ReplyOf } from "../lib/api/routes";
import { worstStageOf } from "../lib/figures/breakdown";
import { allowanceMs, type Budget } from "../lib/figures/budget";
import { PROVIDER_STAGES, STAGES, type Turn } from "../lib/turn";
import type { Waterfall } from "../lib/turns/waterfall";
import {
  formatCount,
  formatMs,
  NOT_REPORTED,
  OUTCOME_LABELS,
  SILENCE_CAVEAT,
  STAGE_LABELS,
  whyNoLatency,
} from "../lib/wording";
import { Empty, Loaded, Notes, Notice, Panel, Scrolling, Tile, Tiles } from "./panel";
import { StageBar, StageName } from "./stage";
import { formatMomentWithZone } from "./time";
import { OUTCOME_MEANINGS } from "./turn-taking-panels";
import { useApi } from "./use-api";
import { useView } from "./use-view";
import { WaterfallPanel } from "./waterfall-panel";

const NOTICEABLE_SILENCE_MS = 300;

export function TurnDetail(): ReactNode {
  const view = useView();
  const [id, budget] = [view.get("id"), view.budget];
  const detail = useApi("turn", { id, budget });
  return (
    <>
      <Loaded query={detail}>{(data) => <Detail {...data} />}</Loaded>
      {detail.error && !detail.data && <Link href={view.link("/turns/")}>Go to the slowest turns</Link>}
    </>
  );
}

function Detail({ turn, waterfall, budget, previousId, nextId }: ReplyOf<"turn">): ReactNode {
  const view = useView();
  const ms = (value: number | null): string | null => (value === null ? null : formatMs(value));
  return (
    <>
      <div className="row spread">
        <div style={{ overflowWrap: "anywhere" }}>
          <h1>
            Turn {turn.index} of <Link href={view.callLink(turn.conversationId)}>{turn.conversationId}</Link>
          </h1>
          <p className="muted">{formatMomentWithZone(turn.at, view.timeZone)}</p>
        </div>
        <div className="row">
          {previousId && <Link href={view.link("/turn/", { id: previousId })}>← Previous turn</Link>}
          {nextId && <Link href={view.link("/turn/", { id: nextId })}>Next turn →</Link>}
        </div>
      </div>
      <p style={{ fontSize: 16 }}>
        {story(turn, budget)} {silenceStory(turn, waterfall)}
      </p>
      <Tiles>
        {turn.waitedMs === null ? (
          <Tile
            label="Latency"
            value={ms(turn.latencyMs)}
            tone={(turn.latencyMs ?? 0) > budget.totalMs ? "bad" : undefined}
          >
            {turn.latencyBasis === "client" && "as the caller heard it"}
            {turn.latencyBasis === "server" && "at the agent; callers wait longer"}
          </Tile>
        ) : (
          <Tile label="Waited" value={ms(turn.waitedMs)}>
            with no audio
          </Tile>
        )}
        <Tile
          label="Outcome"
          value={turn.outcome ? OUTCOME_LABELS[turn.outcome] : "Not judged"}
          tone={turn.outcome && turn.outcome !== "clean" ? "bad" : undefined}
        >
          {turn.outcome && OUTCOME_MEANINGS[turn.outcome]}
        </Tile>
        <Tile label="Time to the real answer" value={ms(turn.answerMs)}>
          past any filler
        </Tile>
        <Tile label="Queued" value={ms(turn.queueMs)}>
          in the engines, as part of their time
        </Tile>
      </Tiles>
      {turn.warnings.length > 0 && (
        <Notice title="This turn could not be read in full">
          {turn.warnings.map((warning) => (
            <li key={warning}>{warning}</li>
          ))}
        </Notice>
      )}
      {waterfall.end > waterfall.start && <WaterfallPanel waterfall={waterfall} turn={turn} />}
      <div className="columns">
        <Panel title="Where the wait went" hint="Each instant goes to one stage, so the shares add up.">
          {turn.latencyMs === null ? <Empty>This turn has no latency.</Empty> : <Stages turn={turn} budget={budget} />}
        </Panel>
        <Panel title="Details">
          <table>
            <tbody>
              {[...Object.entries(turn.dimensions), ["source", turn.source], ["trace", turn.traceId]].map(
                ([name, value]) => (
                  <tr key={name}>
                    <th scope="row" className="muted">
                      {name}
                    </th>
                    <td style={{ whiteSpace: "normal", overflowWrap: "anywhere" }}>{value}</td>
                  </tr>
                ),
              )}
            </tbody>
          </table>
        </Panel>
      </div>
    </>
  );
}

function story(turn: Turn, budget: Budget): string {
  if (turn.latencyMs === null) return `${whyNoLatency(turn)}.`;
  const stage = worstStageOf(turn.latencyMs, turn.stagesMs, budget);
  const took = `The answer took ${formatMs(turn.latencyMs)}`;
  if (!stage) return `${took}, within the ${formatMs(budget.totalMs)} budget.`;
  const blame = `${STAGE_LABELS[stage]} took ${formatMs(turn.stagesMs[stage])} of that, against ${formatMs(allowanceMs(budget, stage))} allowed`;
  return `${took}, over the ${formatMs(budget.totalMs)} budget. ${blame}.`;
}

/** A silence inside the answer is not part of the latency, so the stages would not show its cause. */
function silenceStory({ longestSilenceMs }: Turn, { requests }: Waterfall): string {
  if (longestSilenceMs === null || longestSilenceMs < NOTICEABLE_SILENCE_MS) return "";
  const lengthOf = ({ from, until }: Waterfall["requests"][number]): number => (until ?? from) - from;
  const [slowest] = requests.filter((request) => !request.heldUpAudio).sort((a, b) => lengthOf(b) - lengthOf(a));
  const cause =
    slowest && lengthOf(slowest) >= longestSilenceMs / 2
      ? `, while ${STAGE_LABELS[slowest.stage]} took ${formatMs(lengthOf(slowest))}`
      : "";
  return `Then the agent fell silent for ${formatMs(longestSilenceMs)}${cause}.`;
}

function Stages({ turn, budget }: { turn: Turn; budget: Budget }): ReactNode {
  const own = new Map<string, number | null>(PROVIDER_STAGES.map((stage) => [stage, turn.ownMs[stage]]));
  return (
    <>
      <StageBar sharesMs={turn.stagesMs} budgetMs={budget.totalMs} />
      <Scrolling label="Stages">
        <table>
          <thead>
            <tr>
              <th>Stage (ms)</th>
              <th className="number">Share</th>
              <th className="number">Budget</th>
              <th className="number">Own time</th>
            </tr>
          </thead>
          <tbody>
            {STAGES.map((stage) => {
              const [shareMs, limitMs, ownMs = null] = [turn.stagesMs[stage], budget.stagesMs[stage], own.get(stage)];
              return (
                <tr key={stage}>
                  <th scope="row">
                    <StageName stage={stage} />
                  </th>
                  <td className={(shareMs ?? 0) > allowanceMs(budget, stage) ? "number bad" : "number"}>
                    {shareMs === null ? <i className="muted">{NOT_REPORTED}</i> : formatCount(shareMs)}
                  </td>
                  <td className="number muted">{limitMs === undefined ? "shared" : formatCount(limitMs)}</td>
                  <td className="number muted">{ownMs !== null && formatCount(ownMs)}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </Scrolling>
      <Notes notes={turn.asrIncludesSilence ? [SILENCE_CAVEAT] : []} />
    </>
  );
}
