import Link from "next/link";
import type { ReactNode } from "react";
import { greatest } from "../lib/collections";
import { worstStageOf } from "../lib/figures/breakdown";
import type { Budget } from "../lib/figures/budget";
import type { Turn } from "../lib/turn";
import { formatMs, OUTCOME_LABELS, whyNoLatency } from "../lib/wording";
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
            const stage = worstStageOf(turn.latencyMs, turn.stagesMs, budget);
            const waitMs = turn.latencyMs ?? turn.waitedMs;
            return (
              <tr key={turn.id}>
                <th scope="row" className="number" style={{ width: 1, fontWeight: 600 }}>
                  <Link href={view.link("/turn/", { id: turn.id })} prefetch={false}>
                    {waitMs === null ? "View" : formatMs(waitMs)}
                  </Link>
                </th>
                <td>
                  {stage && <StageName stage={stage} />}{" "}
                  {stage && <span className="muted">{formatMs(turn.stagesMs[stage])}</span>}
                  {!stage && turn.latencyMs !== null && <span className="muted">Within budget</span>}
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
                <td className="muted">{formatMoment(turn.at, view.timeZone)}</td>
                <td style={CLIPPED}>
                  {turn.dimensions.service} <span className="muted">{turn.dimensions.version}</span>
                </td>
                <td style={CLIPPED}>
                  <Link href={view.callLink(turn.conversationId)} prefetch={false}>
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
