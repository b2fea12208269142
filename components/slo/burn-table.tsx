import type { ReactNode } from "react";
import { burnRateOf } from "../../lib/alerts/burn-windows";
import type { Counts } from "../../lib/alerts/tally";
import type { SloReport } from "../../lib/api/slo-routes";
import { formatCount } from "../../lib/base/wording";
import { formatBurnRate, formatLength } from "../../lib/slo/wording";
import { SeverityBadge } from "../alerts/parts";
import { Panel, Scrolling } from "../ui/panel";
import styles from "./slo.module.css";

export function BurnTable({ burns, objective }: { burns: SloReport["burns"]; objective: number }): ReactNode {
  const cells = (lengthMs: number, counts: Counts, limit: number): ReactNode => {
    const rate = burnRateOf(counts, objective);
    return (
      <>
        <td>{formatLength(lengthMs)}</td>
        <td className="number">
          {rate === null ? (
            <i className="muted">no turns</i>
          ) : (
            <>
              <span className="muted">
                {formatCount(counts.bad)} of {formatCount(counts.total)} bad ·
              </span>{" "}
              <span className={rate > limit ? "bad" : undefined}>{formatBurnRate(rate)}</span>
            </>
          )}
        </td>
      </>
    );
  };
  return (
    <Panel
      title="When it alerts"
      hint="When both windows of a row burn faster than its limit, with enough turns to tell. A page covers the tickets."
    >
      <Scrolling label="Burn rates">
        <table className={styles.burns}>
          <thead>
            <tr>
              <th scope="col">Severity</th>
              <th scope="col">Limit</th>
              <th scope="col">Long window</th>
              <th scope="col" className="number">
                Its burn rate
              </th>
              <th scope="col">Short window</th>
              <th scope="col" className="number">
                Its burn rate
              </th>
            </tr>
          </thead>
          <tbody>
            {burns.map(({ severity, burnRate, longMs, long, shortMs, short }) => (
              <tr key={longMs}>
                <th scope="row">
                  <SeverityBadge severity={severity} />
                </th>
                <td>{formatBurnRate(burnRate)}</td>
                {cells(longMs, long, burnRate)}
                {cells(shortMs, short, burnRate)}
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolling>
    </Panel>
  );
}
