"use client";
import type { ReactNode } from "react";
import { TURN_ORDERS, type TurnOrder } from "../../lib/api/filter";
import type { ReplyOf } from "../../lib/api/routes";
import { recordOf } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, STAGE_LABELS } from "../../lib/base/wording";
import { STAGES } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { Figure } from "../ui/link";
import { Answer } from "../ui/verdict";
import { budgetsIn, dimensionColumns } from "./columns";
import { Finder } from "./finder";
import { Hidden, ListPanel, useSorting } from "./list-panel";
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
  const view = useView();
  const sorting = useSorting(TURN_ORDERS, "slowest");
  const list = useList("turns", sorting.order);
  const pages = list.pages.data?.pages ?? [];
  const totals = list.totals.data;
  const turns = distinct(pages.flatMap((page) => page.turns));
  return (
    <>
      <PageHeading title="Turns" hasBudget />
      <Finder />
      {totals?.turns !== 0 && <Answer sentences={[totals ? <Finding key="" {...totals} /> : "Counting…"]} />}
      <Hidden name="turns" hidden={totals?.hidden} />
      <ListPanel
        {...{ list, sorting }}
        name="turns"
        titles={TITLES}
        about={HINTS[sorting.order]}
        bars={turns.map((turn) => (turn.latencyMs === null ? null : turn.stagesMs))}
        total={totals?.turns}
      >
        <TurnTable
          {...{ turns, sorting }}
          budgetOf={budgetsIn(pages, view)}
          dimensions={dimensionColumns(pages[0]?.ownDimensions ?? [], turns)}
        />
      </ListPanel>
    </>
  );
}

function Finding({
  turns,
  calls,
  measured,
  overBudget,
  budgetMs,
  unanswered,
  services,
}: ReplyOf<"turnTotals">): ReactNode {
  const view = useView();
  const budget = budgetMs === null ? "their service's budget" : `the ${formatMs(budgetMs)} budget`;
  const isJudged = measured > 0 && services.every((service) => view.hasBudget(service));
  return (
    <>
      {countOf(turns, "turn")} in <Figure to={view.calls({}, calls)}>{countOf(calls, "call")}</Figure>
      {isJudged && (
        <>
          : <Figure to={view.turns({ overBudget: "latency" }, overBudget)}>{formatCount(overBudget)}</Figure> of{" "}
          {formatCount(measured)} measured {overBudget === 1 ? "is" : "are"} over {budget}
        </>
      )}
      {unanswered > 0 && (
        <>
          {isJudged ? ", and " : ": "}
          <Figure to={view.turns({ outcome: "unanswered" }, unanswered)}>
            {formatCount(unanswered)} went unanswered
          </Figure>
        </>
      )}
      .
    </>
  );
}
