import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import type { Standing } from "../../lib/api/overview-routes";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import { serviceLabel } from "../../lib/overview/now";
import { PERCENTILES } from "../charts/chart";
import { useView } from "../hooks/use-view";
import { NotReported, NumberHeadings, Scrolling } from "../ui/panel";
import styles from "./budget.module.css";
import { FigureLink } from "./figure-link";
import { Meter } from "./meter";

const ORIGIN_LABELS: Record<Standing["origin"], string> = {
  edited: "edited",
  file: "from the file",
  default: "default",
};
const isThin = ({ latencyMs: { count } }: Standing): boolean => count > 0 && count < TURNS_FOR_P99;

interface Props {
  services: Standing[];
  /** What can be done with a service's budget. */
  action?: (standing: Standing) => ReactNode;
}

export function ServicesTable({ services, action }: Props): ReactNode {
  const view = useView();
  const pathname = usePathname();
  return (
    <>
      <Scrolling label="Services against their budgets">
        <table className={styles.table}>
          <thead>
            <tr>
              <th>Service</th>
              <th colSpan={action ? 2 : 1}>Budget</th>
              <th colSpan={2}>Over it</th>
              <NumberHeadings
                titles={[...PERCENTILES.map((name) => name.toUpperCase()), "Measured", "Unmeasured", "Unanswered"]}
              />
            </tr>
          </thead>
          <tbody>
            {services.map((standing) => (
              <tr key={standing.service}>
                <th scope="row" className={styles.service}>
                  <Link href={view.link(pathname, { service: standing.service })} prefetch={false}>
                    {serviceLabel(standing.service)}
                  </Link>
                </th>
                <td className={styles.narrow}>
                  {formatMs(standing.heldToMs)}{" "}
                  <small className={styles.origin}>
                    {view.budget ? "in this view" : ORIGIN_LABELS[standing.origin]}
                  </small>
                </td>
                {action && <td className={styles.action}>{action(standing)}</td>}
                <Figures {...standing} />
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolling>
      {services.some(isThin) && (
        <small className="muted">* With fewer than {TURNS_FOR_P99} measured turns, the P99 is the slowest one.</small>
      )}
    </>
  );
}

function Figures(standing: Standing): ReactNode {
  const { service, turns, coverage, latencyMs, overBudget, unanswered, heldToMs } = standing;
  if (turns === 0) {
    return (
      <td colSpan={8} className="muted">
        No matching turns
      </td>
    );
  }
  return (
    <>
      {latencyMs.count === 0 ? (
        <td colSpan={5}>
          <NotReported />
        </td>
      ) : (
        <>
          <td className={`number ${styles.narrow}`}>
            <FigureLink turns={{ service, minLatencyMs: heldToMs + 1 }}>
              <strong>{formatShare(overBudget / latencyMs.count)}</strong>
            </FigureLink>
          </td>
          <td className={styles.wide}>
            <Meter share={overBudget / latencyMs.count} colour="var(--bad)" />
          </td>
          {PERCENTILES.map((name) => (
            <td key={name} className={(latencyMs[name] ?? 0) > heldToMs ? "number bad" : "number"}>
              <FigureLink turns={{ service, minLatencyMs: latencyMs[name] }}>{formatMs(latencyMs[name])}</FigureLink>
              {name === "p99" && isThin(standing) && "*"}
            </td>
          ))}
        </>
      )}
      <td className="number muted">
        <FigureLink turns={{ service, minLatencyMs: 0 }}>{formatCount(latencyMs.count)}</FigureLink>
      </td>
      <td className={isIncomplete(coverage) ? "number bad" : "number muted"}>
        <FigureLink turns={{ service, unmeasured: true }}>{formatCount(coverage.unmeasured)}</FigureLink>
      </td>
      <td className={unanswered > 0 ? "number bad" : "number muted"}>
        <FigureLink turns={{ service, outcome: "unanswered" }}>{formatCount(unanswered)}</FigureLink>
      </td>
    </>
  );
}
