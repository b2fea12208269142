import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../../db/clickhouse/pools";
import { retractTurns } from "../../db/turns/removal";
import { TURN_TABLES } from "../../db/turns/sample";
import { backupOf, noteRewrite } from "../../db/upkeep/backup";
import { checkBackup, type Heading } from "../../db/upkeep/backup-format";
import { detachedParts, findConversation } from "../../db/upkeep/erasure";
import { checkRoomFor, countOfRows, mutate, purgeOldParts, requireEveryReplica } from "../../db/upkeep/mutations";
import { dropStagingTables, refuseIfInUse, Staging } from "../../db/upkeep/restore";
import { holdsSimulatedCalls } from "../../db/upkeep/simulated";
import { tablesOf } from "../../db/upkeep/tables";
import type { DataKeeping, Erased } from "../../lib/api/data-routes";
import { InputError } from "../../lib/base/errors";
import type { Settings } from "../../lib/settings";
import type { Builder } from "../build/builder";
import type { Admission } from "../receive/admission";

/** How often a builder asks whether another process has erased or restored data. */
export const NOTICE_REWRITE_MS = 1000;

interface DataManagerParts {
  db: Database;
  settings: Settings;
  isDemo: boolean;
  admission: Admission;
  builder: Builder | undefined;
}

/** Backs up, restores and erases, beside whatever else the process is doing. */
export class DataManager implements DataKeeping {
  #doing: string | undefined;

  constructor(private readonly parts: DataManagerParts) {}

  async *backup(): AsyncIterable<string> {
    const { db, isDemo } = this.parts;
    yield* backupOf(db, isDemo ? "simulated" : (await holdsSimulatedCalls(db.upkeep)) ? "trial" : "real");
  }

  restore(bytes: AsyncIterable<Buffer>, replace: boolean): Promise<Record<string, number>> {
    const { db, admission } = this.parts;
    return this.#only("A restore", async () => {
      const admit = async (heading: Heading): Promise<void> => {
        this.#refuseToMix(heading);
        if (!replace) await refuseIfInUse(db);
      };
      await requireEveryReplica(db);
      try {
        await dropStagingTables(db);
        const staging = new Staging(db, await tablesOf(db));
        const { heading, rows } = await checkBackup(bytes, (piece) =>
          "table" in piece ? staging.load(piece) : admit(piece),
        );
        // Calls may have come in meanwhile.
        await admit(heading);
        if (heading.holds === "real" && (rows.spans ?? rows.turns)) await admission.expectReal();
        await this.#behindTheBuilder(() => staging.commit(heading.schema, replace));
        return rows;
      } finally {
        await dropStagingTables(db).catch(() => undefined);
      }
    });
  }

  /** The turns go last: they are how a second attempt finds the conversation, if this one is interrupted. */
  erase(conversationId: string): Promise<Erased> {
    const { db, settings } = this.parts;
    return this.#only("An erasure", async () => {
      await requireEveryReplica(db);
      const found = await findConversation(db, conversationId, settings);
      await checkRoomFor(db, [found.spans, found.turns, ...found.mentions]);
      await dropStagingTables(db);
      const spans = await countOfRows(db, found.spans);
      for (const change of [found.spans, ...found.mentions]) await mutate(db, change);
      await noteRewrite(db.upkeep);
      if (db.isShared) await sleep(2 * NOTICE_REWRITE_MS);
      const turns = await this.#behindTheBuilder(() => retractTurns(db, found.turns.where));
      for (const table of TURN_TABLES) await mutate(db, { ...found.turns, table });
      const tables = (await tablesOf(db)).map(({ name }) => name);
      await purgeOldParts(db, tables);
      return { spans, turns, detachedParts: await detachedParts(db) };
    });
  }

  #refuseToMix({ holds }: Heading): void {
    const { isDemo, admission } = this.parts;
    if (holds === "real" && isDemo)
      throw new InputError("This backup holds real data, which does not go beside the demo's. Choose another place.");
    if (holds === "simulated" ? !isDemo : holds === "trial" && !admission.takesSimulated)
      throw new InputError(
        "This backup holds simulated calls, which never go where real ones do. Restore it with a new --data-dir.",
      );
  }

  /** The builder holds spans and turns in memory, and would write from them again. */
  #behindTheBuilder<Result>(work: () => Promise<Result>): Promise<Result> {
    const { builder } = this.parts;
    return builder ? builder.betweenSteps(() => work().finally(() => builder.forget())) : work();
  }

  async #only<Result>(what: string, work: () => Promise<Result>): Promise<Result> {
    if (this.#doing) throw new InputError(`${this.#doing} is under way. Try again once it has ended.`);
    this.#doing = what;
    try {
      return await work();
    } finally {
      this.#doing = undefined;
    }
  }
}
