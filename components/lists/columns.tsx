// The headings and cells that the tables of turns and of calls share.
import Link from "next/link";
import type { ReactNode } from "react";
import type { ServiceBudget } from "../../lib/api/list-routes";
import { budgetLabel, formatMs, OUTCOME_LABELS } from "../../lib/base/wording";
import { worstStageOf } from "../../lib/budget/breakdown";
import { PRESETS, type Budget } from "../../lib/budget/budget";
import type { Turn } from "../../lib/turns/turn";
import type { View } from "../hooks/use-view";
import { Explain } from "../ui/panel";
import { StageName } from "../ui/stage";
import { formatMoment } from "../ui/time";
import styles from "./list.module.css";

export interface Sorting<Order extends string> {
  order: Order;
  choose(order: Order): void;
}

interface HeadingProps<Order extends string> {
  name: string;
  about?: string;
  className?: string;
  sorting?: Sorting<Order>;
  /** The order that puts this column's greatest first, and the one for its least, if there is one. */
  by?: [descending: Order, ascending?: Order];
}

export function Heading<Order extends string>({ name, about, className, sorting, by }: HeadingProps<Order>): ReactNode {
  const [down, up] = by ?? [];
  const direction = !sorting
    ? undefined
    : sorting.order === down
      ? "descending"
      : sorting.order === up
        ? "ascending"
        : undefined;
  return (
    <th scope="col" className={className} aria-sort={direction}>
      {sorting && down ? (
        <button
          className={styles.sort}
          onClick={() => sorting.choose(direction === "descending" ? (up ?? down) : down)}
        >
          {name}
          <span aria-hidden>{direction && (direction === "descending" ? " ↓" : " ↑")}</span>
        </button>
      ) : (
        name
      )}{" "}
      {about && <Explain name={name}>{about}</Explain>}
    </th>
  );
}

export type BudgetOf = (service: string) => Budget;

export const budgetsIn =
  (pages: { budgets: ServiceBudget[] }[]): BudgetOf =>
  (service) =>
    pages.flatMap((page) => page.budgets).find((each) => each.service === service)?.budget ?? PRESETS.default;

export const ABOUT_WORST_STAGE =
  "For a turn over budget, the stage that is furthest over its own part of that budget. A turn with no answer has none.";

export function WorstStage({
  turn,
  budget,
}: {
  turn: Pick<Turn, "latencyMs" | "stagesMs" | "asrIncludesSilence">;
  budget: Budget;
}): ReactNode {
  const stage = worstStageOf(turn.latencyMs, turn.stagesMs, budget);
  if (turn.latencyMs === null) return null;
  return (
    <span className={styles.stage} title={`Budget: ${budgetLabel(budget)}`}>
      {stage && <StageName stage={stage} asrIncludesSilence={turn.asrIncludesSilence} />}{" "}
      <span className="muted">{stage ? formatMs(turn.stagesMs[stage]) : "Within budget"}</span>
    </span>
  );
}

/** A user's text, which can be of any length. */
export const Clipped = ({ title, children }: { title?: string; children?: ReactNode }): ReactNode => (
  <td className={styles.clipped} title={title}>
    {children ?? title}
  </td>
);

export const TurnTimeCell = ({ view, turn }: { view: View; turn: Pick<Turn, "id" | "at"> }): ReactNode => (
  <th scope="row">
    <Link href={view.link("/turn/", { id: turn.id })} prefetch={false}>
      {formatMoment(turn.at, view.timeZone)}
    </Link>
  </th>
);

export function ServiceCell({ dimensions }: Pick<Turn, "dimensions">): ReactNode {
  const { service = "", version = "" } = dimensions;
  return (
    <Clipped title={`${service} ${version}`}>
      {service} <span className="muted">{version}</span>
    </Clipped>
  );
}

export const CallCell = ({ view, id }: { view: View; id: string }): ReactNode => (
  <Clipped title={id}>
    <Link href={view.callLink(id)} prefetch={false}>
      {id}
    </Link>
  </Clipped>
);

export const OutcomeName = ({ outcome }: Pick<Turn, "outcome">): ReactNode => (
  <span className={outcome === null ? "muted" : outcome === "clean" ? undefined : "bad"}>
    {outcome ? OUTCOME_LABELS[outcome] : "Not judged"}
  </span>
);

/** More would push the table off the page. The CSV has them all. */
const MOST_DIMENSION_COLUMNS = 2;

export const dimensionColumns = (names: string[], rows: { dimensions: object }[]): string[] =>
  names.filter((name) => rows.some((row) => Object.hasOwn(row.dimensions, name))).slice(0, MOST_DIMENSION_COLUMNS);
