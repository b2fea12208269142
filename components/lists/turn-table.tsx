import Link from "next/link";
import type { ReactNode } from "react";
import type { TurnOrder } from "../../lib/api/filter";
import { greatest, recordOf } from "../../lib/base/collections";
import { dimensionLabel, formatMs, OVERLAP_LABELS, STAGE_LABELS, whyNoLatency } from "../../lib/base/wording";
import { isDurationOrder, sortedDuration, type DurationOrder } from "../../lib/lists/turn-order";
import { STAGES, type Turn } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { NotReported, Scrolling } from "../ui/panel";
import { StageBar } from "../ui/stage";
import { formatMoment } from "../ui/time";
import {
  ABOUT_WORST_STAGE,
  CallCell,
  Clipped,
  Heading,
  OutcomeName,
  ServiceCell,
  WorstStage,
  type BudgetOf,
  type Sorting,
} from "./columns";
import styles from "./list.module.css";

const ABOUT_WAIT =
  "From the end of the user's speech to the agent's first audio. With no audio, how long the user waited.";
const ABOUT_OUTCOME =
  "How the turn-taking went, inferred from timing. Beside it is what happened when the user spoke over the answer.";

/** The column that an order adds, so that what it goes by can be seen. */
const SORTED_COLUMNS: Record<Exclude<DurationOrder, "wait">, { name: string; about: string }> = {
  answer: { name: "Real answer", about: "The time to the first audio after the turn's last tool, past any filler." },
  silence: { name: "Silence", about: "The longest pause inside the answer that the user did not cause." },
  queue: { name: "Queue", about: "How long the turn's requests waited in an engine's queue." },
  ...recordOf(STAGES, (stage) => ({ name: STAGE_LABELS[stage], about: "This stage's share of the latency." })),
};

interface TurnTableProps {
  turns: Turn[];
  budgetOf: BudgetOf;
  sorting: Sorting<TurnOrder>;
  /** Further columns. */
  dimensions: string[];
}

export function TurnTable({ turns, budgetOf, sorting, dimensions }: TurnTableProps): ReactNode {
  const view = useView();
  const scaleMs = greatest(turns.map((turn) => turn.latencyMs)) ?? 0;
  const sortedBy = isDurationOrder(sorting.order) && sorting.order !== "wait" ? sorting.order : null;
  const byWait = sorting.order === "wait" ? "wait" : "slowest";
  return (
    <Scrolling label="Turns">
      <table className={styles.table}>
        <thead>
          <tr>
            <Heading
              name="Wait"
              className={`number ${styles.narrow}`}
              about={ABOUT_WAIT}
              sorting={sorting}
              by={[byWait]}
            />
            {sortedBy && <Heading {...SORTED_COLUMNS[sortedBy]} className="number" sorting={sorting} by={[sortedBy]} />}
            <Heading name="Worst stage" about={ABOUT_WORST_STAGE} />
            <Heading name="Where it went" className={styles.bars} />
            <Heading name="Outcome" about={ABOUT_OUTCOME} />
            <Heading name="Time" sorting={sorting} by={["newest", "oldest"]} />
            <Heading name="Service" />
            {dimensions.map((name) => (
              <Heading key={name} name={dimensionLabel(name)} />
            ))}
            <Heading name="Call" />
          </tr>
        </thead>
        <tbody>
          {turns.map((turn) => {
            const { waitMs } = turn;
            const sortedMs = sortedBy && sortedDuration(turn, sortedBy);
            return (
              <tr key={turn.id}>
                <th scope="row" className="number">
                  <Link href={view.link("/turn/", { id: turn.id })} prefetch={false} className={styles.wait}>
                    {waitMs === null ? "View" : formatMs(waitMs)}
                  </Link>
                </th>
                {sortedBy && <td className="number">{sortedMs === null ? <NotReported /> : formatMs(sortedMs)}</td>}
                {turn.latencyMs === null ? (
                  <td colSpan={2}>
                    <i className="muted">{whyNoLatency(turn)}</i>
                  </td>
                ) : (
                  <>
                    <td>
                      <WorstStage turn={turn} budget={budgetOf(turn.dimensions.service ?? "")} />
                    </td>
                    <td>
                      <StageBar
                        sharesMs={turn.stagesMs}
                        asrIncludesSilence={turn.asrIncludesSilence}
                        scaleMs={scaleMs}
                      />
                    </td>
                  </>
                )}
                <OutcomeCell {...turn} />
                <td className="muted">{formatMoment(turn.at, view.timeZone)}</td>
                <ServiceCell dimensions={turn.dimensions} />
                {dimensions.map((name) => (
                  <Clipped key={name} title={turn.dimensions[name]} />
                ))}
                <CallCell view={view} id={turn.conversationId} />
              </tr>
            );
          })}
        </tbody>
      </table>
    </Scrolling>
  );
}

function OutcomeCell({ outcome, overlaps }: Turn): ReactNode {
  const kinds = [...new Set(overlaps.map(({ kind }) => OVERLAP_LABELS[kind].toLowerCase()))].join(", ");
  return (
    <Clipped title={kinds || undefined}>
      <OutcomeName outcome={outcome} />
      {kinds && <span className={styles.small}> · {kinds}</span>}
    </Clipped>
  );
}
