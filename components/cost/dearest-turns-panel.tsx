import type { ReactNode } from "react";
import { formatCount } from "../../lib/base/wording";
import { atLeast, formatMoney } from "../../lib/cost/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Empty, Loaded, NumberHeadings, Panel, Scrolling } from "../ui/panel";
import { formatMoment } from "../ui/time";
import styles from "./cost.module.css";
import { SplitBar, TurnsLink } from "./money";

export function DearestTurnsPanel(): ReactNode {
  const view = useView();
  const query = useApi("costTurns", view.filter, { refresh: "calm" });
  return (
    <Panel title="Most expensive turns">
      <Loaded query={query}>
        {({ turns, currency }) =>
          turns.length === 0 ? (
            <Empty>No turn here has a known cost above 0.</Empty>
          ) : (
            <Scrolling label="The turns that cost the most">
              <table>
                <thead>
                  <tr>
                    <th>Turn</th>
                    <NumberHeadings titles={["Cost", "Requests"]} />
                    <th>Call</th>
                    <th>By stage</th>
                  </tr>
                </thead>
                <tbody>
                  {turns.map(({ id, at, conversationId, requests, cost, stages, isLowerBound }) => (
                    <tr key={id}>
                      <th scope="row">
                        <TurnsLink href={view.link("/turn/", { id })}>{formatMoment(at, view.timeZone)}</TurnsLink>
                      </th>
                      <td className="number">{atLeast(formatMoney(cost, currency), isLowerBound)}</td>
                      <td className="number muted">{formatCount(requests)}</td>
                      <td>
                        <TurnsLink href={view.callLink(conversationId)}>{conversationId}</TurnsLink>
                      </td>
                      <td className={styles.barCell}>
                        <SplitBar amounts={stages} scale={turns[0]?.cost ?? 0} currency={currency} />
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </Scrolling>
          )
        }
      </Loaded>
    </Panel>
  );
}
