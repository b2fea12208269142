// SLOs with their figures and alerts, as the list and the overview show them.
import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Alert } from "../../lib/alerts/incident";
import type { ReplyOf } from "../../lib/api/routes";
import type { DefinedSlo } from "../../lib/slo/slo";
import { isBlind } from "../alerts/headline";
import { AlertBadge } from "../alerts/parts";
import { apiQuery, REFRESH_MS, useApi } from "../hooks/use-api";
import { Badge } from "../ui/verdict";
import { headlineOf } from "./standing";

export interface SloRow {
  slo: DefinedSlo;
  report: UseQueryResult<ReplyOf<"slo">>;
  alert: Alert | undefined;
}

export function useSloRows(slos: DefinedSlo[]): SloRow[] {
  const { data, error } = useApi("alerts");
  const alerts = (error ? undefined : data)?.alerts.filter(({ kind }) => kind === "slo") ?? [];
  // One request each, so that a slow or failing one does not hide the rest.
  const reports = useQueries({
    queries: slos.map(({ name: id }) => ({
      ...apiQuery("slo", { id }, { refresh: "calm" }),
      staleTime: REFRESH_MS.calm,
    })),
  });
  return slos.flatMap((slo, place) => {
    const report = reports[place];
    return report ? { slo, report, alert: alerts.find((each) => each.slo === slo.name) } : [];
  });
}

/** Its alert, if that needs attention, and else whether it is met. */
export function SloStatus({ slo, report: { data, error }, alert }: SloRow): ReactNode {
  if (alert && !slo.goal && (alert.state === "firing" || isBlind(alert))) return <AlertBadge alert={alert} />;
  if (error || !data) return <Badge tone="unknown">{error ? "Unknown" : "Loading"}</Badge>;
  const { tone, label } = headlineOf(data);
  return slo.goal ? <Badge tone="unknown">{`Goal ${label.toLowerCase()}`}</Badge> : <Badge tone={tone}>{label}</Badge>;
}
