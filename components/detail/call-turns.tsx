import Link from "next/link";
import type { ReactNode } from "react";
import type { TurnInCall } from "../../lib/api/detail-routes";
import { clockTime } from "../../lib/base/clock-time";
import { greatest } from "../../lib/base/collections";
import { countOf, formatMs, OVERLAP_LABELS, whyNoLatency } from "../../lib/base/wording";
import { worstStageOf } from "../../lib/budget/breakdown";
import { NOTICEABLE_SILENCE_MS } from "../../lib/detail/story";
import type { Turn } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { OutcomeName } from "../lists/columns";
import { Scrolling } from "../ui/panel";
import { StageBar, StageName } from "../ui/stage";
import styles from "./detail.module.css";
import { linkInCall, PlayIcon } from "./playback";
import { hasText, Said } from "./transcript";

interface CallTurnsProps {
  entries: TurnInCall[];
  startMs: number;
  selectedId: string | undefined;
  onChoose: (entry: TurnInCall) => void;
}

const remarksOn = ({ overlaps, longestSilenceMs, failed, warnings }: Turn): string =>
  [
    ...new Set(overlaps.map(({ kind }) => OVERLAP_LABELS[kind])),
    (longestSilenceMs ?? 0) >= NOTICEABLE_SILENCE_MS && `Stall of ${formatMs(longestSilenceMs)}`,
    failed && "A request failed",
    warnings.length > 0 && countOf(warnings.length, "warning"),
  ]
    .filter(Boolean)
    .join(" · ");

export function CallTurns({ entries, startMs, selectedId, onChoose }: CallTurnsProps): ReactNode {
  const view = useView();
  const scaleMs = greatest(entries.map(({ turn }) => turn.latencyMs)) ?? 0;
  const showsText = entries.some(({ transcript }) => hasText(transcript));
  return (
    <Scrolling label="The call's turns">
      <table className={styles.turns}>
        <thead>
          <tr>
            <th style={{ width: 1 }}>Turn</th>
            <th className="number" style={{ width: 1 }}>
              At
            </th>
            <th className="number" style={{ width: 1 }}>
              Wait
            </th>
            <th style={{ width: "16%" }}>Worst stage</th>
            <th style={{ width: showsText ? "18%" : "38%" }}>Where it went</th>
            <th>Outcome</th>
            {showsText && <th>What was said</th>}
          </tr>
        </thead>
        <tbody>
          {entries.map((entry) => {
            const { turn, budget, transcript, recording } = entry;
            const stage = worstStageOf(turn.latencyMs, turn.stagesMs, budget);
            const { waitMs } = turn;
            return (
              <tr key={turn.id} aria-current={turn.id === selectedId}>
                <th scope="row">
                  <button
                    className={styles.pick}
                    aria-label={`${recording ? "Play" : "Select"} turn ${turn.index}`}
                    onClick={() => onChoose(entry)}
                  >
                    {recording && <PlayIcon />} {turn.index}
                  </button>
                </th>
                <td className="number muted">{clockTime(Date.parse(turn.at) - startMs)}</td>
                <td className="number" style={{ fontWeight: 600 }}>
                  <Link href={linkInCall(view, "/turn/", turn.id)} prefetch={false}>
                    {waitMs === null ? "View" : formatMs(waitMs)}
                  </Link>
                </td>
                <td>
                  {stage && <StageName stage={stage} asrIncludesSilence={turn.asrIncludesSilence} />}{" "}
                  <span className="muted">
                    {stage ? formatMs(turn.stagesMs[stage]) : turn.latencyMs !== null && "Within budget"}
                  </span>
                </td>
                <td>
                  {turn.latencyMs === null ? (
                    <i className="muted">{whyNoLatency(turn)}</i>
                  ) : (
                    <StageBar sharesMs={turn.stagesMs} asrIncludesSilence={turn.asrIncludesSilence} scaleMs={scaleMs} />
                  )}
                </td>
                <td>
                  <OutcomeName outcome={turn.outcome} />
                  {remarksOn(turn) && <span className="muted"> · {remarksOn(turn)}</span>}
                </td>
                {showsText && (
                  <td className={styles.text}>
                    <Said transcript={transcript} />
                  </td>
                )}
              </tr>
            );
          })}
        </tbody>
      </table>
    </Scrolling>
  );
}
