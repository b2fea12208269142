"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import { TURN_ORDERS, type TurnOrder } from "../../lib/api/filter";
import type { ReplyOf } from "../../lib/api/routes";
import { recordOf } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, STAGE_LABELS } from "../../lib/base/wording";
import { STAGES } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { budgetsIn, dimensionColumns } from "./columns";
import { Finder } from "./finder";
import { Hidden, ListPanel, useSorting } from "./list-panel";
import styles from "./list.module.css";
import { TurnTable } from "./turn-table";
import { distinct, useList } from "./use-list";

const TITLES: Record<TurnOrder, string> = {
  slowest: "Highest latency first",
  wait: "Longest wait, answered or not",
  newest: "Newest first",
  oldest: "Oldest first",
  answer: "Slowest real answer first",
  silence: "Longest silence first",
  queue: "Longest queue first",
  ...recordOf(STAGES, (stage) => `Most ${STAGE_LABELS[stage]} time first`),
};

const HINTS: Partial<Record<TurnOrder, string>> = {
  slowest: "Turns with no answer come after these, by how long the user waited.",
  wait: "A turn with no audio counts by how long the user waited.",
};

export function TurnList(): ReactNode {
  const sorting = useSorting(TURN_ORDERS, "slowest");
  const list = useList("turns", sorting.order);
  const pages = list.pages.data?.pages ?? [];
  const totals = list.totals.data;
  const turns = distinct(pages.flatMap((page) => page.turns));
  return (
    <>
      <PageHeading title="Turns" hasBudget />
      <Finder />
      {totals?.turns !== 0 && <p className={`lead ${styles.finding}`}>{totals && <Finding {...totals} />}</p>}
      <Hidden name="turns" hidden={totals?.hidden} />
      <ListPanel
        {...{ list, sorting }}
        name="turns"
        titles={TITLES}
        hint={HINTS[sorting.order]}
        bars={turns.map((turn) => (turn.latencyMs === null ? null : turn.stagesMs))}
        total={totals?.turns}
      >
        <TurnTable
          {...{ turns, sorting }}
          budgetOf={budgetsIn(pages)}
          dimensions={dimensionColumns(pages[0]?.ownDimensions ?? [], turns)}
        />
      </ListPanel>
    </>
  );
}

function Finding({ turns, calls, measured, overBudget, budgetMs, unanswered }: ReplyOf<"turnTotals">): ReactNode {
  const view = useView();
  const leastMs = Math.max(Number(view.get("minLatencyMs")), (budgetMs ?? 0) + 1);
  const over = `${formatCount(overBudget)} of ${formatCount(measured)} measured`;
  const budget = budgetMs === null ? "their service's budget" : `the ${formatMs(budgetMs)} budget`;
  return (
    <>
      {countOf(turns, "turn")} in{" "}
      <Link href={view.link("/conversations/", Object.fromEntries(view.conditions))} prefetch={false}>
        {countOf(calls, "call")}
      </Link>
      {measured > 0 && (
        <>
          :{" "}
          {overBudget > 0 && budgetMs !== null ? (
            <Link href={view.turnsLink({ minLatencyMs: leastMs })} prefetch={false}>
              {over}
            </Link>
          ) : (
            over
          )}{" "}
          {overBudget === 1 ? "is" : "are"} over {budget}
        </>
      )}
      {unanswered > 0 && (
        <>
          {measured > 0 ? ", and " : ": "}
          <Link href={view.turnsLink({ outcome: "unanswered" })} prefetch={false}>
            {formatCount(unanswered)} went unanswered
          </Link>
        </>
      )}
      .
    </>
  );
}
