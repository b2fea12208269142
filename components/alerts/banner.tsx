import Link from "next/link";
import type { ReactNode } from "react";
import { countOf } from "../../lib/base/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Verdict } from "../ui/verdict";
import verdictStyles from "../ui/verdict.module.css";
import styles from "./alerts.module.css";
import { headlineOf, UNREACHABLE } from "./headline";
import { AlertName, SeverityBadge } from "./parts";

const MOST_SHOWN = 3;

/** What fires now, whatever the overview's range and filters are. */
export function AlertsBanner(): ReactNode {
  const view = useView();
  const { data, error } = useApi("alerts");
  const channels = useApi("channels", {}, { refresh: "calm" }).data?.channels ?? [];
  if (!data && !error) return <div role="status" aria-label="Loading the alerts" className={styles.placeholder} />;
  const alerts = error ? [] : data.alerts;
  const firing = alerts
    .filter(({ state }) => state === "firing")
    .toSorted((one, other) => Number(other.severity === "page") - Number(one.severity === "page"));
  const failing = channels.filter(({ health }) => health === "failing").length;
  const link =
    alerts.length === 0 && !error ? (
      <Link href={view.link("/slos/", { _new: 1 })} prefetch={false}>
        Set an SLO
      </Link>
    ) : (
      <Link href={view.link("/alerts/")} prefetch={false} className={failing > 0 ? "bad" : undefined}>
        {failing > 0 ? `${countOf(failing, "channel")} failing` : "See the alerts"}
      </Link>
    );
  return (
    <Verdict name="Alerts" headline={error ? UNREACHABLE : headlineOf(alerts)} aside={link}>
      {firing.length > 0 && (
        <ul className={`${verdictStyles.list} ${styles.firingList}`}>
          {firing.slice(0, MOST_SHOWN).map((alert) => (
            <li key={alert.incident?.id}>
              {alert.severity && <SeverityBadge severity={alert.severity} />}{" "}
              <strong>
                <AlertName slo={alert.slo} kind={alert.kind} />
              </strong>{" "}
              {alert.cause?.text ?? alert.summary}
              {alert.silencedUntil && <span className="muted"> Silenced.</span>}
            </li>
          ))}
          {firing.length > MOST_SHOWN && <li className="muted">And {firing.length - MOST_SHOWN} more.</li>}
        </ul>
      )}
    </Verdict>
  );
}
