// What the pages of SLOs and alerts, and the overview, show in the same way.
import type { ReactNode } from "react";
import type { Alert, Incident } from "../../lib/alerts/incident";
import type { Severity } from "../../lib/notify/notification";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Badge } from "../ui/verdict";
import { isBlind, isBroken } from "./headline";

export const SeverityBadge = ({ severity }: { severity: Severity }): ReactNode =>
  severity === "page" ? <Badge tone="bad">Page</Badge> : <Badge tone="caution">Ticket</Badge>;

export function AlertBadge({ alert }: { alert: Alert }): ReactNode {
  if (alert.isRecovering) return <Badge tone="caution">Recovering</Badge>;
  if (alert.state === "firing")
    return (
      <Badge tone={alert.severity === "ticket" ? "caution" : "bad"}>{`Firing: ${alert.severity ?? "page"}`}</Badge>
    );
  if (isBroken(alert)) return <Badge tone="bad">Broken</Badge>;
  if (isBlind(alert)) return <Badge tone="unknown">{alert.evaluatedAt === null ? "Starting" : "No data"}</Badge>;
  return alert.state === "pending" ? <Badge tone="caution">Pending</Badge> : <Badge tone="good">Not firing</Badge>;
}

/** An SLO's name leads to its page. A rule has none, nor has an SLO that was removed. */
export function AlertName({ slo, kind, resolution }: Pick<Incident, "slo" | "kind"> & Partial<Incident>): ReactNode {
  const view = useView();
  if (kind !== "slo" || resolution === "removed") return slo;
  return <Link href={view.link("/slo/", { id: slo })}>{slo}</Link>;
}

export function IncidentLinks({ incident }: { incident: Incident }): ReactNode {
  const view = useView();
  return (
    <span className="row small" style={{ rowGap: 0 }}>
      <Link href={incident.dashboardPath}>The dashboard at that time</Link>
      {incident.exampleTurnIds.map((id, position) => (
        <Link key={id} href={view.link("/turn/", { id })}>
          Example turn {position + 1}
        </Link>
      ))}
    </span>
  );
}
