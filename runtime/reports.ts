import type { ApiParts } from "../server/http/parts";
import { queueReports } from "../server/reports/queue-reports";
import { repeat } from "./repeat";
import type { Running } from "./running";

const CHECK_EVERY_MS = 30_000;

/** Reports read through the API's connections, so that a long one delays no page. */
export function startReports(running: Running, api: ApiParts, publicUrl: string): void {
  for (const schedule of running.settings.reports)
    repeat(running, `The report ${schedule.name}`, CHECK_EVERY_MS, (stopping) =>
      queueReports(api, schedule, publicUrl, Date.now(), stopping),
    );
}
