import Link from "next/link";
import { useState, type ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { MOST_BAD_TURNS } from "../../lib/api/slo-routes";
import { greatest } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, OUTCOME_LABELS, stageLabel, whyNoLatency } from "../../lib/base/wording";
import type { Indicator, Slo } from "../../lib/slo/slo";
import { STAGES } from "../../lib/turns/turn";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { CallCell, ServiceCell, TurnTimeCell } from "../lists/columns";
import { selectionIn, timeOf } from "../shell/selection";
import { Select } from "../ui/choosers";
import { Empty, Loaded, Panel, Scrolling } from "../ui/panel";
import { StageBar, StageName } from "../ui/stage";
import styles from "./slo.module.css";

type BadTurn = ReplyOf<"badTurns">["turns"][number];

const FIRST_SHOWN = 10;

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

function Rows({ turns, indicator }: { turns: BadTurn[]; indicator: Indicator }): ReactNode {
  const view = useView();
  const scaleMs = greatest(turns.map(({ latencyMs }) => latencyMs)) ?? 0;
  return (
    <Scrolling label="Bad turns">
      <table>
        <thead>
          <tr>
            {["Turn", "What was wrong", "Where its time went", "Service", "Call"].map((heading) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {turns.map((turn) => (
            <tr key={turn.id}>
              <TurnTimeCell view={view} turn={turn} />
              <td>{faultOf(turn, indicator)}</td>
              <td className={styles.bars}>
                {turn.latencyMs === null ? (
                  <i className="muted">{whyNoLatency(turn)}</i>
                ) : (
                  <StageBar sharesMs={turn.stagesMs} asrIncludesSilence={turn.asrIncludesSilence} scaleMs={scaleMs} />
                )}
              </td>
              <ServiceCell dimensions={turn.dimensions} />
              <CallCell view={view} id={turn.conversationId} />
            </tr>
          ))}
        </tbody>
      </table>
      <p className={`row ${styles.legend}`}>
        {STAGES.filter((stage) => turns.some(({ stagesMs }) => stagesMs[stage])).map((stage) => (
          <StageName key={stage} stage={stage} />
        ))}
      </p>
    </Scrolling>
  );
}

/** `whyLink` asks what the slow ones have in common. */
export function BadTurns({ slo, whyLink }: { slo: Slo; whyLink: string | null }): ReactNode {
  const view = useView();
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const selection = selectionIn(view);
  const sort = view.get("_sort") === "worst" ? "worst" : "newest";
  const range = { from: timeOf(selection?.fromMs), to: timeOf(selection?.toMs) };
  const query = useApi("badTurns", { id: slo.name, ...range, sort, limit }, { refresh: "calm" });
  const controls = (
    <div className="row">
      {whyLink && <Link href={whyLink}>Why slow?</Link>}
      <Select
        label="Order"
        value={sort}
        options={[
          ["newest", "Newest first"],
          ["worst", "Worst first"],
        ]}
        onChange={(_sort) => view.choose({ _sort })}
      />
    </div>
  );
  return (
    <div id="bad-turns">
      <Panel
        title="The turns that spent the budget"
        hint={selection ? "In the selected stretch." : "Drag across a chart to see those of one stretch."}
        aside={controls}
      >
        <Loaded query={query}>
          {({ bad, turns }) =>
            turns.length === 0 ? (
              <Empty>There is no bad turn in {selection ? "this stretch" : "the window"}.</Empty>
            ) : (
              <>
                <Rows turns={turns} indicator={slo.indicator} />
                <div className="row">
                  <span className="muted">
                    {formatCount(turns.length)} of {countOf(bad, "bad turn")}
                  </span>
                  {bad > limit && limit < MOST_BAD_TURNS && (
                    <button onClick={() => setLimit(limit * 10)}>Show more</button>
                  )}
                </div>
              </>
            )
          }
        </Loaded>
      </Panel>
    </div>
  );
}
