import Link from "next/link";
import type { ReactNode } from "react";
import { clockTime } from "../../lib/base/clock-time";
import { greatest, sum } from "../../lib/base/collections";
import { countOf, dimensionLabel, formatCount, formatMs, OUTCOME_LABELS } from "../../lib/base/wording";
import { type ConversationOrder, type ListedConversation } from "../../lib/lists/conversation";
import { BAD_OUTCOMES, type Outcome } from "../../lib/turns/turn";
import { ALL_TIME, useView, without, type View } from "../hooks/use-view";
import { NotReported, Scrolling } from "../ui/panel";
import { StageBar } from "../ui/stage";
import { formatMoment } from "../ui/time";
import { ABOUT_WORST_STAGE, Clipped, Heading, WorstStage, type BudgetOf, type Sorting } from "./columns";
import styles from "./list.module.css";

const ABOUT = {
  worst: "The call's highest latency. An unanswered turn counts by how long the user waited.",
  length: "From the first known moment of the call's turns to the last, in minutes and seconds.",
  trouble: "Turns that were cut off, collided, had dead air or got no answer. Outcomes are inferred from timing.",
  end: "The reason that the agent gave. A call with no end seen is still going on, or its last span never came.",
};

/** The figures are of the whole call, so the way to its turns must shed the range and the filters. */
const turnsOfCall = (view: View, conversationId: string, outcome?: readonly Outcome[]): string =>
  view.link("/turns/", {
    ...without(view.conditions),
    ...{ conversationId, outcome, ...ALL_TIME, _sort: "oldest" },
  });

interface ConversationTableProps {
  calls: ListedConversation[];
  budgetOf: BudgetOf;
  sorting: Sorting<ConversationOrder>;
  dimensions: string[];
}

export function ConversationTable({ calls, budgetOf, sorting, dimensions }: ConversationTableProps): ReactNode {
  const view = useView();
  const scaleMs = greatest(calls.map((call) => call.worstTurn?.latencyMs)) ?? 0;
  return (
    <Scrolling label="Conversations">
      <table className={styles.table}>
        <thead>
          <tr>
            <Heading name="Call" />
            <Heading name="Worst turn" className="number" about={ABOUT.worst} sorting={sorting} by={["worst"]} />
            <Heading name="Worst stage" about={ABOUT_WORST_STAGE} />
            {dimensions.length === 0 && <Heading name="Where it went" />}
            <Heading name="Started" sorting={sorting} by={["newest", "oldest"]} />
            <Heading name="Length" className="number" about={ABOUT.length} sorting={sorting} by={["longest"]} />
            <Heading name="Turns" className="number" sorting={sorting} by={["turns"]} />
            <Heading name="Bad" className="number" about={ABOUT.trouble} sorting={sorting} by={["trouble"]} />
            <Heading name="End" about={ABOUT.end} />
            <Heading name="Service" />
            {dimensions.map((name) => (
              <Heading key={name} name={dimensionLabel(name)} />
            ))}
          </tr>
        </thead>
        <tbody>
          {calls.map((call) => {
            const { id, worstTurn: worst } = call;
            return (
              <tr key={id}>
                <th scope="row" className={styles.clipped} title={id}>
                  <Link href={view.callLink(id)} prefetch={false}>
                    {id}
                  </Link>
                </th>
                <td className="number">
                  {worst ? (
                    <Link href={view.link("/turn/", { id: worst.id })} prefetch={false} className={styles.wait}>
                      {formatMs(worst.waitMs)}
                    </Link>
                  ) : (
                    <NotReported />
                  )}
                </td>
                <td>
                  {worst && <WorstStage turn={worst} budget={budgetOf(worst.service)} />}
                  {worst?.latencyMs === null && <span className="bad">No answer</span>}
                </td>
                {dimensions.length === 0 && (
                  <td>
                    {worst && worst.latencyMs !== null && (
                      <StageBar
                        sharesMs={worst.stagesMs}
                        asrIncludesSilence={worst.asrIncludesSilence}
                        scaleMs={scaleMs}
                      />
                    )}
                  </td>
                )}
                <td className="muted">{formatMoment(call.startedAt, view.timeZone)}</td>
                <td className="number">{clockTime(call.lengthMs)}</td>
                <td className="number">
                  <Link href={turnsOfCall(view, id)} prefetch={false} aria-label={countOf(call.turns, "turn")}>
                    {formatCount(call.turns)}
                  </Link>
                </td>
                <td className="number">
                  <BadOutcomes view={view} call={call} />
                </td>
                <Clipped title={call.endReason ?? undefined}>
                  {call.endReason ?? (call.ended ? <NotReported /> : <i className="muted">no end seen</i>)}
                </Clipped>
                {["service", ...dimensions].map((name, position) => (
                  <Clipped key={position} title={call.dimensions[name]?.join(", ")} />
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </Scrolling>
  );
}

function BadOutcomes({ view, call: { id, outcomes } }: { view: View; call: ListedConversation }): ReactNode {
  const found = BAD_OUTCOMES.filter((outcome) => outcomes[outcome] > 0);
  if (found.length === 0)
    return outcomes.clean > 0 ? <span className="muted">0</span> : <i className="muted">not judged</i>;
  const kinds = found
    .map((outcome) => `${formatCount(outcomes[outcome])} ${OUTCOME_LABELS[outcome].toLowerCase()}`)
    .join(", ");
  return (
    <Link href={turnsOfCall(view, id, found)} prefetch={false} className="bad" title={kinds} aria-label={kinds}>
      {formatCount(sum(found.map((outcome) => outcomes[outcome])))}
    </Link>
  );
}
