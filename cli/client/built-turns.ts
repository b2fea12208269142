import { setTimeout as sleep } from "node:timers/promises";
import { ROUTES, type ReplyOf } from "../../lib/api/routes";
import { InputError } from "../../lib/base/errors";
import { askServer } from "./server-client";

const POLL_MS = 100;
const PATIENCE_MS = 120_000;

/** Resolves once every span that the server has accepted so far has its turns. */
export async function turnsBuilt(url: string, patienceMs = PATIENCE_MS): Promise<void> {
  const ask = (): Promise<ReplyOf<"builder">> => askServer(url, ROUTES.builder.path, ROUTES.builder.reply);
  const giveUpAtMs = performance.now() + patienceMs;
  const { now } = await ask();
  do {
    await sleep(POLL_MS);
    const { builtUntil } = await ask();
    if (builtUntil !== null && Date.parse(builtUntil) > Date.parse(now)) return;
  } while (performance.now() < giveUpAtMs);
  throw new InputError(
    `After ${patienceMs / 1000} s, ${url} still has spans that are not yet built into turns, so its figures would be incomplete. ` +
      "Check that a builder runs for every shard, or let it catch up and try again.",
  );
}
