import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { extentOf } from "../../db/turn-lists";
import { InputError } from "../../lib/errors";
import { DEFAULT_SETTINGS, type Settings } from "../../lib/settings";
import { DEMO_SERVICE, playHistory, playLive } from "../../pipeline/demo";
import { loadSettings } from "../config";
import { claimDirectory } from "../data-directory";
import { announce, stopRequested } from "../foreground";
import { DEFAULT_PORTS, ROLES, type Ports, type ServeOptions } from "../serve-options";
import { startTurnscope } from "../turnscope";

const DAY_MS = 86_400_000;
const DEMO_SETTINGS: Settings = { ...DEFAULT_SETTINGS, services: { [DEMO_SERVICE]: { budget: "cascade" } } };

export async function demo({ dataDir, clickhouseUrl, config, host, role, ...chosen }: ServeOptions): Promise<void> {
  if (clickhouseUrl)
    throw new InputError("The demo keeps its simulated data away from ClickHouse servers. Leave out --clickhouse-url.");
  if (role.length < ROLES.length) throw new InputError("The demo needs every role. Leave out --role.");
  const stopping = new AbortController();
  const stopped = stopRequested().then(() => stopping.abort());
  const settings = config ? await loadSettings(config) : DEMO_SETTINGS;
  const directory = await claimDirectory(dataDir || (await mkdtemp(join(tmpdir(), "turnscope-demo-"))), "simulated");

  try {
    const ports = { ...(await freeDefaultPorts(host)), ...chosen };
    const turnscope = await startTurnscope({
      location: { directory },
      settings,
      host,
      ports,
      roles: role,
      holds: "simulated",
    });
    try {
      console.log("Simulating the last 24 hours of calls…");
      const { lastMs } = await extentOf(turnscope.db.read, {});
      await playHistory(turnscope.url, Math.max(Date.now() - DAY_MS, lastMs ?? 0), Date.now(), stopping.signal);
      await turnscope.builder?.catchUp();
      if (stopping.signal.aborted) return;
      announce(
        "The Turnscope demo is running, on simulated calls. Ctrl+C stops it.",
        turnscope,
        dataDir ? directory : `${directory} (removed on exit)`,
      );
      await Promise.all([playLive(turnscope.url, stopping.signal), stopped]);
    } finally {
      await turnscope.close();
    }
  } finally {
    if (!dataDir) await rm(directory, { recursive: true, force: true });
  }
}

/** A collector or a real Turnscope may hold the usual ports, and that must not stop a first look. */
async function freeDefaultPorts(host: string): Promise<Ports> {
  const ifFree = (port: number): Promise<number> =>
    new Promise((resolve) => {
      const probe = createServer().on("error", () => resolve(0));
      probe.listen(port, host, () => probe.close(() => resolve(port)));
    });
  const { port, otlpHttpPort, otlpGrpcPort } = DEFAULT_PORTS;
  return {
    port: await ifFree(port),
    otlpHttpPort: await ifFree(otlpHttpPort),
    otlpGrpcPort: await ifFree(otlpGrpcPort),
  };
}
