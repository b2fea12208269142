// Embedded ClickHouse behind the part of a server's HTTP interface that the client uses.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Session } from "chdb";
import { ENGINE_SETTINGS } from "../db/embedded";
import { detachStandardInput } from "../db/standard-input";

/** One shard, which is the engine itself: it takes an address on its own <tcp_port> for local, and opens no socket. */
export const FRONT_CLUSTER = "front";
const CLUSTER_SETTINGS = `<tcp_port>9000</tcp_port><remote_servers><${FRONT_CLUSTER}>
  <shard><replica><host>127.0.0.1</host><port>9000</port></replica></shard></${FRONT_CLUSTER}></remote_servers>`;

const NOT_SETTINGS = ["query", "query_id", "database", "prefer_localhost_replica"];
const literal = (value: string) => `unhex('${Buffer.from(value).toString("hex")}')`;

export async function startFront(directory: string) {
  const [path, configFile] = [join(directory, "clickhouse"), join(directory, "engine.xml")];
  writeFileSync(configFile, `<clickhouse>${ENGINE_SETTINGS}${CLUSTER_SETTINGS}</clickhouse>`);
  await detachStandardInput();
  const engine = new Session(path, { connectionArgs: [`--config-file=${configFile}`] });

  async function answer(request: IncomingMessage) {
    const parameters = new URL(request.url ?? "", "http://front").searchParams;
    let statement = [parameters.get("query"), await text(request)].filter(Boolean).join("\n");
    const settings = [...parameters].filter(([name]) => !NOT_SETTINGS.includes(name));
    const session = new Session(path);
    try {
      await session.queryAsync(`USE \`${parameters.get("database") ?? "default"}\``);
      if (settings.length > 0)
        await session.queryAsync(`SET ${settings.map(([name, value]) => `${name} = '${value}'`)}`);
      // The engine has no Keeper. Such a statement is parsed as it came, and then run on plain tables.
      if (/^(CREATE|ALTER|DROP|TRUNCATE|KILL) .* ON CLUSTER /.test(statement)) {
        await session.queryAsync(`SELECT formatQuerySingleLine(${literal(statement)})`);
        front.clusterStatements.push(statement);
        statement = statement.replace(` ON CLUSTER '${FRONT_CLUSTER}'`, "").replace("ENGINE = Replicated", "ENGINE = ");
      }
      return Buffer.from((await session.queryAsync(statement, { format: "TabSeparated" })).bytes());
    } finally {
      session.close();
    }
  }

  const underWay = new Set<Promise<unknown>>();
  const server = createServer((request, response) => {
    const answered = answer(request).then(
      (body) => response.end(body),
      (error: Error) => response.writeHead(500).end(error.message),
    );
    underWay.add(answered);
    void answered.finally(() => underWay.delete(answered));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;

  const front = {
    url: `http://127.0.0.1:${port}`,
    clusterStatements: [] as string[],
    async close() {
      server.close().closeAllConnections();
      await Promise.all(underWay);
      engine.close();
    },
  };
  return front;
}
