import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { ProblemLog } from "../collector/metrics/problem-log";
import type { Database } from "../db/clickhouse/pools";
import type { Settings } from "../lib/settings";
import type { Role } from "./serve-options";

/** What each part of a process is started with. */
export interface Running {
  db: Database;
  settings: Settings;
  /** Without a file, the settings that turns depend on are the stored ones. */
  hasConfig: boolean;
  roles: readonly Role[];
  log: Logger;
  registry: Registry;
  problems: ProblemLog;
  /** Parts are closed in the reverse of the order in which they started. */
  onClose: (close: () => Promise<void>) => void;
}
