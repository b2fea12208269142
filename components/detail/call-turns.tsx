import type { ReactNode } from "react";
import type { TurnInCall } from "../../lib/api/detail-routes";
import { clockTime } from "../../lib/base/clock-time";
import { countOf, formatMs, OVERLAP_LABELS } from "../../lib/base/wording";
import { NOTICEABLE_SILENCE_MS } from "../../lib/detail/story";
import type { Turn } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { OutcomeName, stageColumns } from "../lists/columns";
import { Link } from "../ui/link";
import { Table } from "../ui/table";
import styles from "./detail.module.css";
import { linkInCall, PlayIcon } from "./playback";
import { hasText, Said } from "./transcript";
import { budgetIn } from "./use-detail";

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
  return (
    <Table
      label="The call's turns"
      rows={entries}
      keyOf={({ turn }) => turn.id}
      lookOf={({ turn }) => turn.id === selectedId && "current"}
      columns={[
        {
          title: "Turn",
          cell: (entry) => (
            <button
              className={styles.pick}
              aria-label={`${entry.recording ? "Play" : "Select"} turn ${entry.turn.index}`}
              aria-current={entry.turn.id === selectedId}
              onClick={() => onChoose(entry)}
            >
              {entry.recording && <PlayIcon />} {entry.turn.index}
            </button>
          ),
        },
        {
          title: "At",
          kind: "number",
          cell: ({ turn }) => <span className="muted">{clockTime(Date.parse(turn.at) - startMs)}</span>,
        },
        {
          title: "Wait",
          kind: "number",
          cell: ({ turn: { id, waitMs } }) => (
            <Link href={linkInCall(view, "/turn/", id)}>
              <strong>{waitMs === null ? "View" : formatMs(waitMs)}</strong>
            </Link>
          ),
        },
        ...stageColumns(
          entries,
          ({ turn }) => turn,
          (entry) => budgetIn(view, entry),
        ),
        {
          title: "Outcome",
          cell: ({ turn }) => (
            <>
              <OutcomeName outcome={turn.outcome} />
              {remarksOn(turn) && <span className="small"> · {remarksOn(turn)}</span>}
            </>
          ),
        },
        entries.some(({ transcript }) => hasText(transcript)) && {
          title: "What was said",
          kind: "prose",
          cell: ({ transcript }) => <Said transcript={transcript} />,
        },
      ]}
    />
  );
}
