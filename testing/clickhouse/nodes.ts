// Starts ClickHouse servers on loopback, whose one user has a password and only the grants that the manual lists.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const ROOT = join(import.meta.dirname, "../..");
/** Put there by scripts/oldest-clickhouse.mjs. */
const OLDEST_ENGINE = join(ROOT, "node_modules/.cache/oldest-clickhouse/chdb");
const START_WITHIN_MS = 60_000;
/** Erasing waits for replaced parts to be removed, which by default takes minutes. */
const COMMON_SETTINGS = `<max_server_memory_usage>4000000000</max_server_memory_usage>
  <background_schedule_pool_size>16</background_schedule_pool_size>
  <merge_tree>
    <cleanup_delay_period>1</cleanup_delay_period>
    <max_cleanup_delay_period>2</max_cleanup_delay_period>
    <cleanup_delay_period_random_add>0</cleanup_delay_period_random_add>
  </merge_tree>`;

export const DATABASE_PREFIX = "turnscope_test_";
export const TWO_SHARDS = "two_shards";
/** The same nodes, but the first shard's first replica is a port that nothing listens on. */
export const REPLICA_DOWN = "replica_down";

export interface Node {
  url: string;
  stop(): Promise<unknown>;
}

/** The manual's first block of SQL is for any server, and its second adds what a cluster needs. */
function documentedGrants(onCluster: boolean): string[] {
  const blocks = readFileSync(join(ROOT, "docs/reference/deployment.md"), "utf8").match(/```sql\n.*?```/gs) ?? [];
  return blocks
    .slice(0, onCluster ? 2 : 1)
    .flatMap((block) => block.match(/^GRANT .*(?= TO turnscope;$)/gm) ?? [])
    .map((grant) => grant.replace("turnscope.*", `${DATABASE_PREFIX}*.*`));
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

async function launch(script: string, args: string[], url: string): Promise<Node> {
  const child = spawn(process.env.PYTHON ?? "python3", [join(import.meta.dirname, script), ...args], {
    stdio: ["ignore", "ignore", "inherit", "pipe"],
  });
  await once(child, "spawn");
  const exited = once(child, "exit");
  const stop = () => (child.kill("SIGKILL"), exited);
  const answers = () => fetch(new URL(url).origin, { method: "POST", body: "SELECT 1" }).then(Boolean, () => false);
  for (const startMs = Date.now(); !(await answers()); await sleep(100)) {
    if (child.exitCode === null && Date.now() - startMs < START_WITHIN_MS) continue;
    await stop();
    throw new Error(`ClickHouse did not start from ${script}`);
  }
  return { url, stop };
}

interface NodeOptions {
  httpPort: number;
  tcpPort: number;
  password: string;
  clusters?: string;
}

function startNode(folder: string, { httpPort, tcpPort, password, clusters }: NodeOptions): Promise<Node> {
  // Only the tests themselves drop a database.
  const grants = [...documentedGrants(clusters !== undefined), `GRANT DROP DATABASE ON ${DATABASE_PREFIX}*.*`].map(
    (grant) => `<query>${grant}</query>`,
  );
  const config = join(folder, "config.xml");
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    config,
    `<clickhouse>
      <listen_host>127.0.0.1</listen_host><http_port>${httpPort}</http_port><tcp_port>${tcpPort}</tcp_port>
      <users_config>${config}</users_config>
      <profiles><default/></profiles>
      <users>
        <!-- The launcher runs as this one. -->
        <default><no_password/><grants><query>GRANT SYSTEM LISTEN ON *.*, SELECT ON system.numbers</query></grants></default>
        <turnscope><password>${password}</password><grants>${grants.join("")}</grants></turnscope>
      </users>
      <access_control_improvements>
        <table_engines_require_grant>true</table_engines_require_grant>
        <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
        <on_cluster_queries_require_cluster_grant>true</on_cluster_queries_require_cluster_grant>
      </access_control_improvements>
      ${COMMON_SETTINGS}
      <!-- Enough to create a replicated table, which then stays read-only. -->
      <zookeeper><implementation>testkeeper</implementation></zookeeper>
      <interserver_http_host>127.0.0.1</interserver_http_host><interserver_http_port>${tcpPort}</interserver_http_port>
      <macros><shard>${tcpPort}</shard><replica>a</replica></macros>
      <default_replica_path>/clickhouse/tables/{shard}/{database}/{table}</default_replica_path>
      <remote_servers>${clusters ?? ""}</remote_servers>
    </clickhouse>`,
  );
  const platform = readdirSync(join(ROOT, "node_modules/@chdb")).find((name) => name.startsWith("lib-")) ?? "";
  const library = join(ROOT, "node_modules/@chdb", platform, "libchdb.so");
  return launch(
    "node.py",
    [library, config, join(folder, "data")],
    `http://turnscope:${password}@127.0.0.1:${httpPort}`,
  );
}

export async function startOneNode(folder: string): Promise<Node[]> {
  const [httpPort = 0, tcpPort = 0] = await freePorts(2);
  return [await startNode(folder, { httpPort, tcpPort, password: randomUUID() })];
}

export async function startTwoShards(folder: string): Promise<Node[]> {
  const [firstHttp = 0, secondHttp = 0, first = 0, second = 0, down = 0] = await freePorts(5);
  const password = randomUUID();
  const replica = (port: number) => `<replica><host>127.0.0.1</host><port>${port}</port></replica>`;
  const shard = (ports: number[]) =>
    `<shard><internal_replication>true</internal_replication>${ports.map(replica).join("")}</shard>`;
  // With a secret, the other node runs its part of a query as the same user.
  const cluster = (name: string, ...shards: number[][]) =>
    `<${name}><secret>${password}</secret>${shards.map(shard).join("")}</${name}>`;
  const clusters = cluster(TWO_SHARDS, [first], [second]) + cluster(REPLICA_DOWN, [down, first], [second]);
  return Promise.all([
    startNode(join(folder, "first"), { httpPort: firstHttp, tcpPort: first, password, clusters }),
    startNode(join(folder, "second"), { httpPort: secondHttp, tcpPort: second, password, clusters }),
  ]);
}

export async function startOldestEngine(folder: string): Promise<Node[]> {
  const [port = 0] = await freePorts(1);
  const config = join(folder, "config.xml");
  writeFileSync(config, `<clickhouse>${COMMON_SETTINGS}</clickhouse>`);
  // In a folder without this, it never starts the task that DROP TABLE … SYNC waits for.
  mkdirSync(join(folder, "metadata"));
  return [
    await launch(
      "oldest.py",
      [OLDEST_ENGINE, String(port), `${folder}?config-file=${config}`],
      `http://127.0.0.1:${port}`,
    ),
  ];
}
