// The ClickHouse server of the tests: the one at TEST_CLICKHOUSE_URL, or else the front in this process.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "@clickhouse/client";
import { FRONT_CLUSTER, startFront } from "./clickhouse-front";

const REAL_URL = process.env.TEST_CLICKHOUSE_URL;
/** Absent for a real server that is in no cluster. */
export const CLUSTER = REAL_URL ? process.env.TEST_CLICKHOUSE_CLUSTER || undefined : FRONT_CLUSTER;

export async function testServer() {
  const folder = mkdtempSync(join(tmpdir(), "turnscope-test-"));
  const front = REAL_URL ? undefined : await startFront(folder);
  const address = front?.url ?? REAL_URL ?? "";
  const made: { name: string; cluster?: string }[] = [];
  return {
    front,
    /** The place of a database that does not exist yet. */
    newDatabase(cluster?: string) {
      const name = `turnscope_test_${randomBytes(6).toString("hex")}`;
      made.push({ name, cluster });
      return { url: new URL(`/${name}`, address).href, cluster };
    },
    async close() {
      await front?.close();
      rmSync(folder, { recursive: true, force: true });
      if (front) return;
      const client = createClient({ url: new URL("/", address), request_timeout: 120_000 });
      for (const { name, cluster } of made)
        await client.command({
          query: `DROP DATABASE IF EXISTS ${name} ${cluster ? `ON CLUSTER '${cluster}'` : ""} SYNC`,
        });
      await client.close();
    },
  };
}

/** A way to a plain-HTTP server that can be cut, in the middle of requests too, and mended. */
export async function breakableLink(target: string) {
  const { hostname, port } = new URL(target);
  const sockets = new Set<Socket>();
  const server = createServer((near) => {
    const far = connect(Number(port), hostname);
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => undefined).on("close", () => (sockets.delete(socket), near.destroy(), far.destroy()));
    }
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = Object.assign(new URL(target), { hostname: "127.0.0.1", port: (server.address() as AddressInfo).port });
  return {
    url: url.href,
    cut() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
    mend: () => once(server.listen(Number(url.port), "127.0.0.1"), "listening"),
  };
}
