import Link from "next/link";
import type { ReactNode } from "react";
import { greatest } from "../lib/collections";
import { stageMostOverBudget } from "../lib/figures/breakdown";
import type { Budget } from "../lib/figures/budget";
import type { Turn } from "../lib/turn";
import { formatMs, OUTCOME_LABELS } from "../lib/wording";
import { Scrolling } from "./panel";
import { StageBar, StageName } from "./stage";
import { formatMoment } from "./time";
import { useView } from "./use-view";

const CLIPPED = { maxWidth: 200, overflow: "hidden", textOverflow: "ellipsis" };

export function TurnTable({ turns, budget }: { turns: Turn[]; budget: Budget }): ReactNode {
  const view = useView();
  const scaleMs = greatest(turns.map((turn) => turn.latencyMs)) ?? 0;
  return (
    <Scrolling label="Turns">
      <table>
        <thead>
          <tr>
            <th className="number">Wait</th>
            <th>Worst stage</th>
            <th style={{ width: "32%" }}>Where it went</th>
            <th>Outcome</th>
            <th>Time</th>
            <th>Service</th>
            <th>Call</th>
          </tr>
        </thead>
        <tbody>
          {turns.map((turn) => {
            const stage = stageMostOverBudget(turn.stagesMs, budget);
            return (
              <tr key={turn.id}>
                <th scope="row" className="number" style={{ width: 1, fontWeight: 600 }}>
                  <Link href={view.link("/turn/", { id: turn.id })} prefetch={false}>
                    {formatMs(turn.latencyMs ?? turn.waitedMs)}
                  </Link>
                </th>
                <td>
                  {stage && <StageName stage={stage} />}{" "}
                  {stage && <span className="muted">{formatMs(turn.stagesMs[stage])}</span>}
                </td>
                <td>
                  {turn.latencyMs === null ? (
                    <i className="muted">{whyNoLatency(turn)}</i>
                  ) : (
                    <StageBar sharesMs={turn.stagesMs} scaleMs={scaleMs} />
                  )}
                </td>
                <td className={turn.outcome === null ? "muted" : turn.outcome === "clean" ? undefined : "bad"}>
                  {turn.outcome ? OUTCOME_LABELS[turn.outcome] : "Not judged"}
                </td>
                <td className="muted">{formatMoment(turn.at)}</td>
                <td style={CLIPPED}>
                  {turn.dimensions.service} <span className="muted">{turn.dimensions.version}</span>
                </td>
                <td style={CLIPPED}>
                  <Link href={view.link("/turns/", { conversationId: turn.conversationId })} prefetch={false}>
                    {turn.conversationId}
                  </Link>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </Scrolling>
  );
}

export function whyNoLatency({ initiator, answered, gapMs, failed }: Turn): string {
  if (initiator === "agent") return "The agent spoke unasked";
  if (gapMs !== null) return "The agent spoke before the user had finished";
  if (answered === null) return "No answer has been reported yet";
  if (!answered) return failed ? "No answer: a request failed" : "No answer";
  return "The source could not time this turn";
}
