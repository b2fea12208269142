import { PlatformClient } from "../collector/platforms/client";
import { PlatformFeed } from "../collector/platforms/feed";
import type { Intake } from "../collector/receive/intake";
import { AudioPool } from "../collector/threads/audio-pool";
import { MINUTE_MS } from "../lib/base/duration";
import { proxyAgentFor } from "../server/notify/proxy";
import { repeat } from "./repeat";
import type { Running } from "./running";

/** Starts fetching from the platforms that have an API key. */
export function startPlatforms(running: Running, intake: Intake): PlatformFeed[] {
  const { db, settings, problems } = running;
  const [pool, stop] = [new AudioPool(1), new AbortController()];
  const stopping = stop.signal;
  const feeds = settings.platforms.map(
    (platform) =>
      new PlatformFeed(new PlatformClient(platform, { agentFor: proxyAgentFor, stopping }), {
        db: db.ingest,
        settings,
        intake,
        problems,
        pool,
        stopping,
      }),
  );
  for (const feed of feeds.filter(({ client }) => client.settings.apiKey !== undefined))
    repeat(running, `Fetching calls from ${feed.client.settings.name}`, MINUTE_MS, () =>
      feed.fetch().catch((error: unknown) => feed.complain(error)),
    );
  running.onClose(() => (stop.abort(), pool.close()));
  return feeds;
}
