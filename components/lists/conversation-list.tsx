"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import { CONVERSATION_ORDERS, type ConversationOrder } from "../../lib/lists/conversation";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { budgetsIn, dimensionColumns } from "./columns";
import { ConversationTable } from "./conversation-table";
import { Finder } from "./finder";
import { Hidden, ListPanel, useSorting } from "./list-panel";
import styles from "./list.module.css";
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
  const sorting = useSorting(CONVERSATION_ORDERS, "worst");
  const list = useList("conversations", sorting.order);
  const pages = list.pages.data?.pages ?? [];
  const totals = list.totals.data;
  const calls = distinct(pages.flatMap((page) => page.conversations));
  return (
    <>
      <PageHeading title="Conversations" hasBudget />
      <Finder />
      {totals?.calls !== 0 && <p className={`lead ${styles.finding}`}>{totals && <Finding {...totals} />}</p>}
      <Hidden name="conversations" hidden={totals?.hidden} />
      <ListPanel
        {...{ list, sorting }}
        name="conversations"
        titles={TITLES}
        hint="A call is listed if one of its turns matches. Its figures are of the whole call."
        bars={calls.map(({ worstTurn }) => (worstTurn?.latencyMs ? worstTurn.stagesMs : null))}
        total={totals?.calls}
      >
        <ConversationTable
          {...{ calls, sorting }}
          budgetOf={budgetsIn(pages)}
          dimensions={dimensionColumns(pages[0]?.ownDimensions ?? [], calls)}
        />
      </ListPanel>
    </>
  );
}

function Finding({ calls, withBadOutcome, longestWaitMs }: ReplyOf<"conversationTotals">): ReactNode {
  const view = useView();
  const filters = Object.fromEntries(view.conditions);
  return (
    <>
      <Link href={view.turnsLink()} prefetch={false}>
        {countOf(calls, "call")}
      </Link>
      ,{" "}
      {withBadOutcome > 0 ? (
        <Link href={view.link("/conversations/", { ...filters, _sort: "trouble" })} prefetch={false}>
          {formatCount(withBadOutcome)} with a bad outcome
        </Link>
      ) : (
        "none with a bad outcome"
      )}
      .{longestWaitMs !== null && ` The longest that a caller waited was ${formatMs(longestWaitMs)}.`}
    </>
  );
}
