import { homedir } from "node:os";
import { join } from "node:path";
import { claimDirectory } from "../../runtime/data-directory";
import { DEFAULT_PORTS, listeningFrom, type ServeOptions } from "../../runtime/serve-options";
import { startTurnscope } from "../../runtime/turnscope";
import { loadSettings } from "../config/config";
import { serverFrom } from "../options/storage-options";
import { announce, stopRequested } from "../output/foreground";

export async function serve(options: ServeOptions): Promise<void> {
  const { dataDir, config, role, shard } = options;
  const { ports, ...listening } = listeningFrom(options);
  const stopped = stopRequested();
  const settings = config === undefined ? undefined : await loadSettings(config);
  const location = serverFrom(options) ?? {
    directory: await claimDirectory(dataDir || join(homedir(), ".turnscope"), "real"),
  };
  const turnscope = await startTurnscope({
    location,
    settings,
    ...listening,
    ports: { ...DEFAULT_PORTS, ...ports },
    roles: role,
    shard,
    holds: "real",
  });
  announce("Turnscope is running.", turnscope, "directory" in location ? location.directory : "a ClickHouse server");
  await stopped;
  await turnscope.close();
}
