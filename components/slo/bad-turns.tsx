import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatMs, OUTCOME_LABELS, stageLabel } from "../../lib/base/wording";
import type { Indicator, Slo } from "../../lib/slo/slo";
import type { Standing } from "../../lib/slo/standing";
import { Legend } from "../charts/chart";
import { selectionIn } from "../charts/selection";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { callColumn, SERVICE_COLUMN, stageColumns, turnTimeColumn } from "../lists/columns";
import { Segments } from "../ui/choosers";
import { Link } from "../ui/link";
import { Empty, Loaded, Panel } from "../ui/panel";
import { stageEntries } from "../ui/stage";
import { Table } from "../ui/table";
import { timeOf } from "../ui/time";
import { badTurnsOf } from "./links";

type BadTurn = ReplyOf<"badTurns">["turns"][number];

const MOST_SHOWN = 10;

function faultOf(turn: BadTurn, indicator: Indicator): string {
  const { type } = indicator;
  if (type === "accuracy") return turn.outcome ? OUTCOME_LABELS[turn.outcome] : "";
  if (type === "errors") return turn.failed ? "A request failed" : "Unanswered";
  if (type === "barge_in_stop")
    return turn.overlaps.some(({ kind }) => kind === "missed")
      ? "Never stopped"
      : `Stopped in ${formatMs(turn.valueMs)}`;
  if (turn.valueMs === null) {
    if (turn.latencyMs !== null) return "Only a filler";
    return turn.waitMs === null ? "No answer" : `No answer in ${formatMs(turn.waitMs)}`;
  }
  const what = indicator.type === "stage" ? stageLabel(indicator.stage, turn) : type === "queue" ? "Queued" : "Took";
  return `${what} ${formatMs(turn.valueMs)}`;
}

interface Props {
  slo: Slo;
  standing: Standing;
  /** Asks what the slow ones have in common. */
  whyLink: string | null;
}

export function BadTurns({ slo, standing, whyLink }: Props): ReactNode {
  const view = useView();
  const selection = selectionIn(view);
  const sort = view.get("_sort") === "worst" ? "worst" : "newest";
  const selected = { from: timeOf(selection?.fromMs), to: timeOf(selection?.toMs) };
  const query = useApi("badTurns", { id: slo.name, ...selected, sort, limit: MOST_SHOWN }, { refresh: "calm" });
  const times = {
    from: timeOf(Math.max(selection?.fromMs ?? 0, Date.parse(standing.from))),
    to: timeOf(Math.min(selection?.toMs ?? Infinity, Date.parse(standing.to))),
  };
  const controls = (
    <div className="row">
      {whyLink && <Link href={whyLink}>Why slow?</Link>}
      <Segments
        label="Order"
        value={sort}
        options={[
          ["newest", "Newest"],
          ["worst", "Worst"],
        ]}
        onChange={(_sort) => view.choose({ _sort })}
      />
    </div>
  );
  return (
    <Panel
      title="The turns that spent the budget"
      about="Drag across a chart to see those of one stretch."
      aside={controls}
    >
      <Loaded query={query}>
        {({ bad, turns }) => {
          const all = badTurnsOf(view, slo, times, bad);
          if (turns.length === 0)
            return <Empty>There is no bad turn in {selection ? "this stretch" : "the window"}.</Empty>;
          return (
            <>
              <Table<BadTurn>
                label="Bad turns"
                rows={turns}
                keyOf={({ id }) => id}
                columns={[
                  turnTimeColumn(view),
                  { title: "What was wrong", cell: (turn) => faultOf(turn, slo.indicator) },
                  ...stageColumns(turns, (turn) => turn),
                  SERVICE_COLUMN,
                  callColumn(view),
                ]}
              />
              <div className="row spread">
                <Legend entries={stageEntries(turns.map(({ stagesMs }) => stagesMs))} />
                <p className="small">
                  {formatCount(turns.length)} of {countOf(bad, "bad turn")}
                  {selection && " in the selection"} · {all && <Link {...all}>See them all</Link>}
                </p>
              </div>
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
