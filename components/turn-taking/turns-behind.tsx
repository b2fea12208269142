import type { ReactNode } from "react";
import { formatMs, OUTCOME_LABELS } from "../../lib/base/wording";
import type { Turn } from "../../lib/turns/turn";
import { useApi, type Parameters } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { TurnTimeCell } from "../lists/columns";
import { Empty, Loaded, NotReported, NumberHeadings, Scrolling } from "../ui/panel";
import { OpenList, Small } from "./parts";

export const LISTED = 10;

export type Column = [heading: string, msOf: (turn: Turn) => number | null];

const TURN_TAKING_COLUMNS: Column[] = [
  ["Committed after", (turn) => turn.commitMs],
  ["First audio after", (turn) => turn.gapMs],
  ["User went on after", (turn) => turn.nextSpeechMs],
];

interface TurnsBehindProps {
  title: string;
  timing: Parameters;
  columns?: Column[];
}

/** The turns behind a figure that the Turns view has no filter for. */
export function TurnsBehind({ title, timing, columns = TURN_TAKING_COLUMNS }: TurnsBehindProps): ReactNode {
  const view = useView();
  const query = useApi("turnsByTiming", { ...view.filter, ...timing, limit: LISTED }, { refresh: "calm" });
  const row = (turn: Turn): ReactNode => (
    <tr key={turn.id}>
      <TurnTimeCell view={view} turn={turn} />
      <td>{turn.dimensions.service}</td>
      <td>{turn.outcome ? OUTCOME_LABELS[turn.outcome] : <span className="muted">Not judged</span>}</td>
      {columns.map(([heading, msOf]) => (
        <td key={heading} className="number">
          {msOf(turn) === null ? <NotReported /> : formatMs(msOf(turn))}
        </td>
      ))}
    </tr>
  );
  return (
    <OpenList title={title}>
      <Loaded query={query}>
        {({ turns }) =>
          turns.length === 0 ? (
            <Empty>There are none.</Empty>
          ) : (
            <Scrolling label="Turns">
              <table>
                <thead>
                  <tr>
                    <th scope="col">Turn</th>
                    <th scope="col">Service</th>
                    <th scope="col">Outcome</th>
                    <NumberHeadings titles={columns.map(([heading]) => heading)} />
                  </tr>
                </thead>
                <tbody>{turns.map(row)}</tbody>
              </table>
              {turns.length === LISTED && <Small>The newest {LISTED}. Narrow the range to see others.</Small>}
            </Scrolling>
          )
        }
      </Loaded>
    </OpenList>
  );
}
