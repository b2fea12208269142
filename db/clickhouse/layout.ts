// On a cluster, a table X is a replicated X_local on each node, behind a Distributed X that queries and inserts use.
// Tables with a trace are sharded by it, so every version of a row meets on one shard and FINAL is right.
// The others are small, and lie whole on the first shard.
import { raw, type Sql } from "./sql";

const LOCAL_SUFFIX = "_local";

export const identifier = (name: string): Sql => raw(`\`${name.replace(/[\\`]/g, "\\$&")}\``);

interface Model {
  name: string;
  /** The engine, with its keys and settings. */
  definition: string;
  columns: readonly { name: string }[];
}

/** How statements that are not queries or inserts reach a table. The names are checked by the caller. */
export class Layout {
  constructor(
    readonly database = "default",
    readonly cluster?: string,
  ) {}

  get #onCluster(): string {
    return this.cluster ? ` ON CLUSTER '${this.cluster}'` : "";
  }

  #qualified(table: string): string {
    return `${identifier(this.database).text}.${identifier(table).text}`;
  }

  /** The name of the table that holds the rows. */
  localName(table: string): string {
    return this.cluster ? table + LOCAL_SUFFIX : table;
  }

  local(table: string): Sql {
    return raw(this.#qualified(this.localName(table)));
  }

  /** What follows ALTER TABLE or TRUNCATE TABLE. */
  everywhere(table: string): Sql {
    return raw(this.local(table).text + this.#onCluster);
  }

  /** A system table with the rows of every node. */
  system(name: "one" | "parts" | "mutations" | "detached_parts"): Sql {
    return raw(this.cluster ? `clusterAllReplicas('${this.cluster}', system.${name})` : `system.${name}`);
  }

  /** The parts of one live replica of each shard. */
  liveParts(): Sql {
    return raw(this.cluster ? `cluster('${this.cluster}', system.parts)` : "system.parts");
  }

  createDatabase(): Sql {
    return raw(`CREATE DATABASE IF NOT EXISTS ${identifier(this.database).text}${this.#onCluster}`);
  }

  killMutations(condition: Sql): Sql {
    return raw(`KILL MUTATION${this.#onCluster} WHERE ${condition.text}`);
  }

  /** An empty table with the structure of another. */
  createLike(table: string, { name, definition, columns }: Model): Sql[] {
    const create = `CREATE TABLE ${this.everywhere(table).text} AS ${this.local(name).text}`;
    if (!this.cluster) return [raw(create)];
    // Or it would take the model's own path in Keeper, unless the server's default path holds a UUID.
    const engine = definition.replace(/^(Replicated\w+)\('[^']*', '[^']*'(?:, )?/, "$1(");
    const hasTrace = columns.some((column) => column.name === "trace");
    return [raw(`${create} ENGINE = ${engine}`), this.#distributed(table, hasTrace)];
  }

  drop(table: string): Sql[] {
    return [...new Set([table, this.localName(table)])].map((name) =>
      raw(`DROP TABLE IF EXISTS ${this.#qualified(name)}${this.#onCluster} SYNC SETTINGS max_table_size_to_drop = 0`),
    );
  }

  /** A migration's statement, which is written for one server. */
  translate(statement: string): Sql[] {
    if (!this.cluster) return [raw(statement)];
    const text = statement.replace(/^\s*--.*$/gm, "").trim();
    if (text.startsWith("INSERT INTO ")) return [raw(text)];
    const [, verb, table = "", rest = ""] = /^(CREATE TABLE IF NOT EXISTS|ALTER TABLE) (\w+)(.*)$/s.exec(text) ?? [];
    if (!verb) throw new Error(`A migration can only create, alter or insert into a table: ${text.slice(0, 60)}`);
    const onLocal = `${verb} ${this.everywhere(table).text}`;
    if (verb === "ALTER TABLE") {
      // A Distributed table has columns, and no indexes or settings.
      const actions = rest.split(/,(?=\s*(?:ADD|DROP|MODIFY|RENAME|MATERIALIZE) )/);
      const ofColumns = actions.filter((action) => /^\s*(ADD|DROP|MODIFY|RENAME) COLUMN /.test(action));
      const onDistributed = `${verb} ${this.#qualified(table)}${this.#onCluster}${ofColumns.join()}`;
      return [raw(onLocal + rest), ...(ofColumns.length > 0 ? [raw(onDistributed)] : [])];
    }
    // With no arguments of its own, a replicated table takes its path from the server's default, which holds its UUID.
    const replicated = rest.replace(/ENGINE = (\w*MergeTree)/, "ENGINE = Replicated$1");
    return [raw(onLocal + replicated), this.#distributed(table, /^\s*trace FixedString|^ AS turns$/m.test(rest))];
  }

  #distributed(table: string, hasTrace: boolean): Sql {
    const shardKey = hasTrace ? "cityHash64(trace)" : "toUInt8(0)";
    return raw(`CREATE TABLE IF NOT EXISTS ${this.#qualified(table)}${this.#onCluster} AS ${this.local(table).text}
      ENGINE = Distributed('${this.cluster}', '${this.database}', '${this.localName(table)}', ${shardKey})`);
  }
}
