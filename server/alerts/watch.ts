import type { Connections } from "../../db/clickhouse/connections";
import type { MinuteMarks } from "../../db/rollups/changes";
import type { Cause, Finding } from "../../lib/alerts/cause";
import type { IncidentRecord } from "../../lib/alerts/incident";
import type { Condition } from "../../lib/alerts/transition";
import type { Figure } from "../../lib/alerts/wording";
import type { EngineStatus } from "../../lib/engines/status";
import type { Settings } from "../../lib/settings";
import type { Slo } from "../../lib/slo/slo";
import type { Skew } from "../../lib/spans/clock-skew";

export interface Sources {
  db: Connections;
  settings: Settings;
}

/** What one evaluation gives each watch. */
export interface Moment {
  nowMs: number;
  /** When this process first evaluated. A gap in the data before that may be its own downtime. */
  startedMs: number;
  open: IncidentRecord | undefined;
  /** When its last page recovered or was closed, if that was lately. */
  pageEndedMs: number | null;
  /** The turns in which an SLO looks for an outage, if it does. */
  outageScope: Slo["filter"] | undefined;
  /** These are asked of storage at most once in an evaluation. */
  marks: () => Promise<MinuteMarks>;
  isSimulated: () => Promise<boolean>;
  engines: () => Promise<EngineStatus[]>;
  skews: () => Promise<Skew[]>;
}

export interface Reading {
  condition: Condition;
  summary: string;
  figures: Figure[];
  dashboardPath: string;
  silentService?: string;
  /** Says how its latest turns are good, where an open incident is held up only by older ones. */
  recovery?: string;
  /** Something in its set-up is wrong. */
  fault?: string;
  /** That fault is all that it tells of. */
  isBroken?: boolean;
  /** These two cost more, and are asked only when an incident opens or escalates, and the cause now and then after that. */
  cause?: (known?: Cause | null) => Promise<Finding | null>;
  examples?: () => Promise<string[]>;
}

/** Reads one SLO or rule. It may keep what it has counted, and is made anew when its definition changes. */
export type Watch = (moment: Moment) => Promise<Reading>;

/** How far either side of an alert its link to the dashboard reaches, at least. */
export const LINK_MARGIN_MS = 15 * 60_000;

/** A page that is due must not depend on a further query. */
export const isNewPage = ({ condition }: Reading, { open }: Moment): boolean =>
  condition === "page" && open?.incident.severity !== "page";
