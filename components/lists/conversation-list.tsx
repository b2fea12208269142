"use client";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import { CONVERSATION_ORDERS, type ConversationOrder } from "../../lib/lists/conversation";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { Figure } from "../ui/link";
import { Answer } from "../ui/verdict";
import { budgetsIn, dimensionColumns } from "./columns";
import { ConversationTable } from "./conversation-table";
import { Finder } from "./finder";
import { Hidden, ListPanel, useSorting } from "./list-panel";
import { distinct, useList } from "./use-list";

const TITLES: Record<ConversationOrder, string> = {
  worst: "Worst turn first",
  trouble: "Most bad outcomes first",
  newest: "Newest first",
  oldest: "Oldest first",
  longest: "Longest first",
  turns: "Most turns first",
};

export function ConversationList(): ReactNode {
  const view = useView();
  const sorting = useSorting(CONVERSATION_ORDERS, "worst");
  const list = useList("conversations", sorting.order);
  const pages = list.pages.data?.pages ?? [];
  const totals = list.totals.data;
  const calls = distinct(pages.flatMap((page) => page.conversations));
  return (
    <>
      <PageHeading title="Conversations" hasBudget />
      <Finder />
      {totals?.calls !== 0 && <Answer sentences={[totals ? <Finding key="" {...totals} /> : "Counting…"]} />}
      <Hidden name="conversations" hidden={totals?.hidden} />
      <ListPanel
        {...{ list, sorting }}
        name="conversations"
        titles={TITLES}
        about="A call is listed if one of its turns matches. Its figures are of the whole call."
        bars={calls.map(({ worstTurn }) => (worstTurn?.latencyMs ? worstTurn.stagesMs : null))}
        total={totals?.calls}
      >
        <ConversationTable
          {...{ calls, sorting }}
          budgetOf={budgetsIn(pages, view)}
          dimensions={dimensionColumns(pages[0]?.ownDimensions ?? [], calls)}
        />
      </ListPanel>
    </>
  );
}

function Finding({ calls, withBadOutcome, longestWaitMs }: ReplyOf<"conversationTotals">): ReactNode {
  const view = useView();
  return (
    <>
      {countOf(calls, "call")},{" "}
      <Figure to={view.calls({ callHasBadOutcome: true, _sort: "trouble" }, withBadOutcome)}>
        {withBadOutcome > 0 ? formatCount(withBadOutcome) : "none"} with a bad outcome
      </Figure>
      .{longestWaitMs !== null && ` The longest that a caller waited was ${formatMs(longestWaitMs)}.`}
    </>
  );
}
