import type { Connections } from "./connections";
import type { Layout } from "./layout";
import type { Sql } from "./sql";

/** Each kind of work has its own connections, so that a slow dashboard query never delays an acknowledgement. */
export interface Database {
  ingest: Connections;
  build: Connections;
  read: Connections;
  /** For the evaluator and the outbox, so that no dashboard can delay a page. */
  alerts: Connections;
  /** For retention, restoring and erasing, whose statements can take minutes. */
  upkeep: Connections;
  layout: Layout;
  /** Other processes may be using it too. */
  isShared: boolean;
  /** A query's rows as JSON arrays, a line each, in bounded memory and with no time limit. */
  stream(query: Sql): AsyncIterable<string>;
  close(): Promise<void>;
}
