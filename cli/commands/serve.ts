import { homedir } from "node:os";
import { join } from "node:path";
import { loadSettings } from "../config";
import { claimDirectory } from "../data-directory";
import { announce, stopRequested } from "../foreground";
import { DEFAULT_PORTS, listeningFrom, type ServeOptions } from "../serve-options";
import { startTurnscope } from "../turnscope";

export async function serve(options: ServeOptions): Promise<void> {
  const { dataDir, clickhouseUrl, config, role } = options;
  const { ports, ...listening } = listeningFrom(options);
  const stopped = stopRequested();
  const settings = await loadSettings(config);
  const location = clickhouseUrl
    ? { url: clickhouseUrl }
    : { directory: await claimDirectory(dataDir || join(homedir(), ".turnscope"), "real") };
  const turnscope = await startTurnscope({
    location,
    settings,
    ...listening,
    ports: { ...DEFAULT_PORTS, ...ports },
    roles: role,
    holds: "real",
  });
  announce("Turnscope is running.", turnscope, location.directory ?? "a ClickHouse server");
  await stopped;
  await turnscope.close();
}
