import type { ReactNode } from "react";
import type { TurnOrder } from "../../lib/api/filter";
import { recordOf } from "../../lib/base/collections";
import { dimensionLabel, formatMs, OVERLAP_LABELS, STAGE_LABELS } from "../../lib/base/wording";
import { isDurationOrder, sortedDuration, type DurationOrder } from "../../lib/lists/turn-order";
import { STAGES, type Turn } from "../../lib/turns/turn";
import { useView, type View } from "../hooks/use-view";
import { Link } from "../ui/link";
import { NotReported } from "../ui/panel";
import { Table, type Column } from "../ui/table";
import { formatMoment } from "../ui/time";
import { callColumn, OutcomeName, SERVICE_COLUMN, sortBy, stageColumns, type BudgetOf, type Sorting } from "./columns";

/** The column that an order adds, so that what it goes by can be seen. */
const SORTED_COLUMNS: Record<Exclude<DurationOrder, "wait">, { title: string; about: string }> = {
  answer: { title: "Real answer", about: "The time to the first audio after the turn's last tool, past any filler." },
  silence: { title: "Silence", about: "The longest pause inside the answer that the user did not cause." },
  queue: { title: "Queue", about: "How long the turn's requests waited in an engine's queue." },
  ...recordOf(STAGES, (stage) => ({ title: STAGE_LABELS[stage], about: "This stage's share of the latency." })),
};

const duration = (title: string, msOf: (turn: Turn) => number | null): Column<Turn> => ({
  title,
  kind: "number",
  cell: (turn) => (msOf(turn) === null ? <NotReported /> : formatMs(msOf(turn))),
});

/** The times that the view's conditions go by. */
function timingColumns(view: View): Column<Turn>[] {
  const has = (pattern: RegExp): boolean => view.conditions.some(([name]) => pattern.test(name));
  const strategy = view.get("bargeInStrategy");
  const bargeIn = ({ overlaps }: Turn): Turn["overlaps"][number] | undefined =>
    overlaps.find((one) => one.kind === "barge_in" && (strategy === null || (one.strategy ?? "") === strategy));
  return [
    ...(has(/GapMs$/) ? [duration("Gap", (turn) => turn.gapMs)] : []),
    ...(has(/Commit|^committed/)
      ? [
          duration("Turn ended after", (turn) => turn.commitMs),
          duration("User went on after", (turn) => turn.nextSpeechMs),
        ]
      : []),
    ...(strategy !== null || view.get("overlap") === "barge_in"
      ? [
          duration("Detected after", (turn) => bargeIn(turn)?.detectMs ?? null),
          duration("Silent after", (turn) => bargeIn(turn)?.stopMs ?? null),
        ]
      : []),
  ];
}

interface TurnTableProps {
  turns: Turn[];
  budgetOf: BudgetOf;
  sorting: Sorting<TurnOrder>;
  /** Further columns. */
  dimensions: string[];
}

export function TurnTable({ turns, budgetOf, sorting, dimensions }: TurnTableProps): ReactNode {
  const view = useView();
  const sortedBy = isDurationOrder(sorting.order) && sorting.order !== "wait" ? sorting.order : null;
  const timings = timingColumns(view);
  return (
    <Table
      label="Turns"
      rows={turns}
      keyOf={({ id }) => id}
      columns={[
        {
          title: "Wait",
          kind: "number",
          about:
            "From the end of the user's speech to the agent's first audio. With no audio, how long the user waited.",
          sort: sortBy(sorting, sorting.order === "wait" ? "wait" : "slowest"),
          cell: ({ id, waitMs }) => (
            <Link href={view.link("/turn/", { id })}>
              <strong>{waitMs === null ? "View" : formatMs(waitMs)}</strong>
            </Link>
          ),
        },
        sortedBy && {
          ...duration("", (turn) => sortedDuration(turn, sortedBy)),
          ...SORTED_COLUMNS[sortedBy],
          sort: sortBy(sorting, sortedBy),
        },
        ...timings,
        ...stageColumns(
          turns,
          (turn) => turn,
          timings.length > 1 ? undefined : (turn) => budgetOf(turn.dimensions.service ?? ""),
        ),
        {
          title: "Outcome",
          kind: "name",
          about:
            "How the turn-taking went, inferred from timing. Beside it is what happened when the user spoke over the answer.",
          cell({ outcome, overlaps }) {
            const kinds = [...new Set(overlaps.map(({ kind }) => OVERLAP_LABELS[kind].toLowerCase()))].join(", ");
            return (
              <>
                <OutcomeName outcome={outcome} />
                {kinds && (
                  <span className="small" title={kinds}>
                    {" "}
                    · {kinds}
                  </span>
                )}
              </>
            );
          },
        },
        {
          title: "Time",
          sort: sortBy(sorting, "newest", "oldest"),
          cell: ({ at }) => <span className="muted">{formatMoment(at, view.timeZone)}</span>,
        },
        SERVICE_COLUMN,
        ...dimensions.map((name): Column<Turn> => ({
          title: dimensionLabel(name),
          kind: "name",
          cell: (turn) => turn.dimensions[name],
        })),
        callColumn(view),
      ]}
    />
  );
}
