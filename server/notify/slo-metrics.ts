import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import type { Connections } from "../../db/clickhouse/connections";
import { burnRateOf } from "../../lib/alerts/burn-windows";
import { alertSchema } from "../../lib/alerts/incident";
import type { SloReport } from "../../lib/api/slo-routes";
import { durationMs } from "../../lib/base/duration";
import { messageOf } from "../../lib/base/errors";
import { SEVERITIES } from "../../lib/notify/notification";
import { ratio } from "../../lib/overview/summary";
import type { Settings } from "../../lib/settings";
import type { Slo } from "../../lib/slo/slo";
import { currentAlerts } from "../alerts/current";
import { reportOn } from "../routes/slo/reports";
import { loadSlos } from "../routes/slo/slos";
import { CachedRead } from "./cached-read";

/** A null value has no series: what is unknown is never 0. */
type Sample = [labels: Record<string, string>, value: number | null];

/** As Prometheus writes a duration. */
function windowName(ms: number): string {
  const unit = ["d", "h", "m", "s"].find((one) => ms % durationMs(`1${one}`) === 0) ?? "ms";
  return `${ms / durationMs(`1${unit}`)}${unit}`;
}

/** The figures of the SLO pages and the states of /api/v1/alerts, from the same functions. */
export function addSloMetrics(registry: Registry, db: Connections, settings: Settings, log: Logger): void {
  const warn = (error: unknown): void => log.warn(`/metrics has no SLO state for now: ${messageOf(error)}`);
  const alerts = new CachedRead(() => currentAlerts(db, settings, Date.now()), 500, warn);
  const reports = new CachedRead(() => allReports(db, settings), durationMs(settings.alerting.interval), warn);

  const gauge = (name: string, help: string, labelNames: string[], samples: () => Promise<Sample[]>): Gauge =>
    new Gauge({
      name: `turnscope_${name}`,
      help,
      labelNames,
      registers: [registry],
      async collect() {
        const found = await samples();
        this.reset();
        for (const [labels, value] of found) if (value !== null) this.set(labels, value);
      },
    });
  const perSlo = (name: string, help: string, valueOf: (report: SloReport & { slo: Slo }) => number | null): Gauge =>
    gauge(name, help, ["slo"], async () =>
      ((await reports.value()) ?? []).map((report) => [{ slo: report.slo.name }, valueOf(report)]),
    );

  gauge("slo_state_up", "1 if SLO figures and alert states could be read from storage.", [], async () => [
    [{}, Number((await Promise.all([alerts.value(), reports.value()])).every((value) => value !== undefined))],
  ]);
  perSlo("slo_objective_ratio", "The share of turns that must be good.", ({ slo }) => slo.objective);
  perSlo("slo_attainment_ratio", "The share of good turns in the SLO's window.", ({ standing }) => standing.attainment);
  perSlo("slo_budget_left_ratio", "1 is untouched, and below 0 is overspent.", ({ standing }) => standing.budgetLeft);
  perSlo("slo_window_turns", "The turns that count in the SLO's window.", ({ standing }) => standing.total);
  perSlo(
    "slo_unmeasured_ratio",
    "The share of utterances in the SLO's window that could not be measured.",
    ({ standing: { coverage } }) => ratio(coverage.unmeasured, coverage.utterances),
  );
  gauge("slo_burn_rate", "The share of bad turns over the allowed share.", ["slo", "window"], async () =>
    ((await reports.value()) ?? []).flatMap(({ slo, burns }) =>
      burns.flatMap(({ long, longMs, short, shortMs }): Sample[] => [
        [{ slo: slo.name, window: windowName(longMs) }, burnRateOf(long, slo.objective)],
        [{ slo: slo.name, window: windowName(shortMs) }, burnRateOf(short, slo.objective)],
      ]),
    ),
  );
  gauge("alert_state", "1 for the state that an SLO or a rule is in.", ["slo", "kind", "state"], async () =>
    ((await alerts.value()) ?? []).flatMap((alert) =>
      alertSchema.shape.state.options.map((state): Sample => [
        { slo: alert.slo, kind: alert.kind, state },
        Number(alert.state === state),
      ]),
    ),
  );
  gauge(
    "alert_firing",
    "1 for the severity at which an SLO or a rule is firing.",
    ["slo", "kind", "severity"],
    async () =>
      ((await alerts.value()) ?? []).flatMap((alert) =>
        SEVERITIES.map((severity): Sample => [
          { slo: alert.slo, kind: alert.kind, severity },
          Number(alert.severity === severity),
        ]),
      ),
  );
}

/** One after another, which leaves the other readers to the dashboard. */
async function allReports(db: Connections, settings: Settings): Promise<(SloReport & { slo: Slo })[]> {
  const reports = [];
  for (const slo of await loadSlos(db, settings)) reports.push({ slo, ...(await reportOn(db, slo, Date.now())) });
  return reports;
}
