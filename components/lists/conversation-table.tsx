import type { ReactNode } from "react";
import { clockTime } from "../../lib/base/clock-time";
import { greatest, sum } from "../../lib/base/collections";
import { dimensionLabel, formatCount, formatMs, OUTCOME_LABELS } from "../../lib/base/wording";
import { type ConversationOrder, type ListedConversation } from "../../lib/lists/conversation";
import { BAD_OUTCOMES } from "../../lib/turns/turn";
import { ALL_TIME, counted, useView, without, type Change, type Target, type View } from "../hooks/use-view";
import { Figure, Link } from "../ui/link";
import { NotReported } from "../ui/panel";
import { StageBar } from "../ui/stage";
import { Table, type Column } from "../ui/table";
import { formatMoment } from "../ui/time";
import { callColumn, sortBy, WORST_STAGE, WorstStage, type BudgetOf, type Sorting } from "./columns";

/** A call's figures are of all of it, so the way to its turns must shed the range and the filters. */
export const turnsOfCall = (view: View, conversationId: string, count: number, change?: Change): Target | null =>
  counted(
    view.link("/turns/", { ...without(view.conditions), conversationId, ...ALL_TIME, _sort: "oldest", ...change }),
    count,
  );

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
    <Table
      label="Conversations"
      rows={calls.map((call) => ({ ...call, conversationId: call.id }))}
      keyOf={({ id }) => id}
      columns={[
        callColumn(view),
        {
          title: "Worst turn",
          kind: "number",
          about: "The call's highest latency. An unanswered turn counts by how long the user waited.",
          sort: sortBy(sorting, "worst"),
          cell: ({ worstTurn: worst }) =>
            worst ? (
              <Link href={view.link("/turn/", { id: worst.id })}>
                <strong>{formatMs(worst.waitMs)}</strong>
              </Link>
            ) : (
              <NotReported />
            ),
        },
        {
          ...WORST_STAGE,
          cell: ({ worstTurn: worst }) =>
            worst &&
            (worst.latencyMs === null ? (
              <span className="bad">No answer</span>
            ) : (
              <WorstStage turn={worst} budget={budgetOf(worst.service)} />
            )),
        },
        dimensions.length === 0 && {
          title: "Where it went",
          kind: "picture",
          cell: ({ worstTurn: worst }) =>
            worst?.latencyMs ? (
              <StageBar sharesMs={worst.stagesMs} asrIncludesSilence={worst.asrIncludesSilence} scaleMs={scaleMs} />
            ) : null,
        },
        {
          title: "Started",
          sort: sortBy(sorting, "newest", "oldest"),
          cell: ({ startedAt }) => <span className="muted">{formatMoment(startedAt, view.timeZone)}</span>,
        },
        {
          title: "Length",
          kind: "number",
          sort: sortBy(sorting, "longest"),
          cell: ({ lengthMs }) => clockTime(lengthMs),
        },
        {
          title: "Turns",
          kind: "number",
          sort: sortBy(sorting, "turns"),
          cell: ({ id, turns }) => <Figure to={turnsOfCall(view, id, turns)}>{formatCount(turns)}</Figure>,
        },
        {
          title: "Faults",
          kind: "number",
          about: "Turns that were cut off, collided, had dead air or got no answer. Outcomes are inferred from timing.",
          sort: sortBy(sorting, "trouble"),
          cell: (call) => <Faults {...call} />,
        },
        {
          title: "End",
          kind: "name",
          about:
            "The reason that the agent gave. A call with no end seen is still going on, or its last span never came.",
          cell: ({ endReason, ended }) => endReason ?? <span className="muted">{ended ? "ended" : "no end seen"}</span>,
        },
        ...["service", ...dimensions].map((name): Column<ListedConversation> => ({
          title: dimensionLabel(name),
          kind: "name",
          cell: (call) => call.dimensions[name]?.join(", "),
        })),
      ]}
    />
  );
}

function Faults({ id, outcomes }: ListedConversation): ReactNode {
  const view = useView();
  const found = BAD_OUTCOMES.filter((outcome) => outcomes[outcome] > 0);
  const count = sum(found.map((outcome) => outcomes[outcome]));
  if (count === 0) return <span className="muted">{outcomes.clean > 0 ? 0 : "unknown"}</span>;
  const kinds = found
    .map((outcome) => `${formatCount(outcomes[outcome])} ${OUTCOME_LABELS[outcome].toLowerCase()}`)
    .join(", ");
  return (
    <span className="bad">
      <Figure to={turnsOfCall(view, id, count, { outcome: found })}>
        <span title={kinds} role="img" aria-label={kinds}>
          {formatCount(count)}
        </span>
      </Figure>
    </span>
  );
}
