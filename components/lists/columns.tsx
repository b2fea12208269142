// The columns that the tables of turns and of calls share.
import type { ReactNode } from "react";
import type { ServiceBudget } from "../../lib/api/list-routes";
import { greatest } from "../../lib/base/collections";
import { formatMs, OUTCOME_LABELS, whyNoLatency } from "../../lib/base/wording";
import { largestStageOf, worstStageOf } from "../../lib/budget/breakdown";
import type { Budget } from "../../lib/budget/budget";
import type { Turn } from "../../lib/turns/turn";
import type { View } from "../hooks/use-view";
import { Link } from "../ui/link";
import { StageBar, StageName } from "../ui/stage";
import { Across, type Column } from "../ui/table";
import { formatMoment } from "../ui/time";

export interface Sorting<Order extends string> {
  order: Order;
  choose(order: Order): void;
}

/** `down` is the order that puts a column's greatest first, and `up` the one for its least. */
export function sortBy<Order extends string>(sorting: Sorting<Order>, down: Order, up?: Order): Column<never>["sort"] {
  const direction = sorting.order === down ? "descending" : sorting.order === up ? "ascending" : undefined;
  return { direction, choose: () => sorting.choose(direction === "descending" ? (up ?? down) : down) };
}

/** Null where none is set. */
export type BudgetOf = (service: string) => Budget | null;

export const budgetsIn =
  (pages: { budgets: ServiceBudget[] }[], view: View): BudgetOf =>
  (service) =>
    pages.flatMap((page) => page.budgets).find((each) => each.service === service && view.hasBudget(service))?.budget ??
    null;

export const WORST_STAGE = {
  title: "Worst stage",
  about:
    "For a turn over budget, the stage that is furthest over its own part of that budget. With no budget set, the longest stage.",
};

type Timed = Pick<Turn, "latencyMs" | "stagesMs" | "asrIncludesSilence">;

export function WorstStage({ turn, budget }: { turn: Timed; budget: Budget | null }): ReactNode {
  const stage = budget ? worstStageOf(turn.latencyMs, turn.stagesMs, budget) : largestStageOf(turn.stagesMs);
  return (
    <span className="row tight" style={{ flexWrap: "nowrap" }}>
      {stage && <StageName stage={stage} asrIncludesSilence={turn.asrIncludesSilence} />}{" "}
      <span className="muted">{stage ? formatMs(turn.stagesMs[stage]) : budget && "Within budget"}</span>
    </span>
  );
}

/** Where each turn's time went, on one scale. */
export function stageColumns<Row>(
  rows: Row[],
  turnOf: (row: Row) => Turn,
  budgetOf?: (row: Row) => Budget | null,
): Column<Row>[] {
  const scaleMs = greatest(rows.map((row) => turnOf(row).latencyMs)) ?? 0;
  const orWhyNot = (columns: number, cell: (row: Row, turn: Turn) => ReactNode) => (row: Row) =>
    turnOf(row).latencyMs === null
      ? new Across(columns, <span className="muted">{whyNoLatency(turnOf(row))}</span>)
      : cell(row, turnOf(row));
  const bar: Column<Row> = {
    title: "Where it went",
    kind: "picture",
    cell: orWhyNot(1, (_, turn) => (
      <StageBar sharesMs={turn.stagesMs} asrIncludesSilence={turn.asrIncludesSilence} scaleMs={scaleMs} />
    )),
  };
  return budgetOf
    ? [{ ...WORST_STAGE, cell: orWhyNot(2, (row, turn) => <WorstStage turn={turn} budget={budgetOf(row)} />) }, bar]
    : [bar];
}

export const turnTimeColumn = (view: View): Column<Pick<Turn, "id" | "at">> => ({
  title: "Turn",
  cell: ({ id, at }) => <Link href={view.link("/turn/", { id })}>{formatMoment(at, view.timeZone)}</Link>,
});

export const SERVICE_COLUMN: Column<Pick<Turn, "dimensions">> = {
  title: "Service",
  kind: "name",
  cell: ({ dimensions: { service, version } }) => (
    <>
      {service} <span className="muted">{version}</span>
    </>
  ),
};

export const callColumn = (view: View): Column<Pick<Turn, "conversationId">> => ({
  title: "Call",
  kind: "name",
  cell: ({ conversationId: id }) => (
    <Link href={view.callLink(id)} title={id}>
      {id}
    </Link>
  ),
});

export const OutcomeName = ({ outcome }: Pick<Turn, "outcome">): ReactNode => (
  <span className={outcome === null ? "muted" : outcome === "clean" ? undefined : "bad"}>
    {outcome ? OUTCOME_LABELS[outcome] : "Unknown"}
  </span>
);

/** More would push the table off the page. An export has them all. */
const MOST_DIMENSION_COLUMNS = 2;

export const dimensionColumns = (names: string[], rows: { dimensions: object }[]): string[] =>
  names.filter((name) => rows.some((row) => Object.hasOwn(row.dimensions, name))).slice(0, MOST_DIMENSION_COLUMNS);
