import type { Erased } from "../../lib/api/data-routes";
import { ROUTES } from "../../lib/api/routes";
import { InputError } from "../../lib/base/errors";
import { countOf } from "../../lib/base/wording";
import { asJson, isRunningServer, withStorage, type Place } from "../client/data-place";
import { postToServer } from "../client/server-client";

export async function erase(conversationId: string, place: Place): Promise<void> {
  if (conversationId === "") throw new InputError("The conversation id is empty.");
  const { spans, turns, detachedParts } = isRunningServer(place)
    ? await eraseInServer(place.url, conversationId)
    : await withStorage(place, (_db, manager) => manager.erase(conversationId));
  if (spans + turns === 0) throw new InputError(`There is no conversation ${JSON.stringify(conversationId)}.`);
  console.log(`Erased ${countOf(turns, "turn")} and ${countOf(spans, "span")}. Earlier backups still hold them.`);
  if (detachedParts > 0) {
    console.error(
      `ClickHouse has set aside ${countOf(detachedParts, "damaged part")}, in folders named "detached", which may hold them too.`,
    );
  }
}

async function eraseInServer(url: string, conversationId: string): Promise<Erased> {
  const { path, reply } = ROUTES.erase;
  for (;;) {
    const { erased } = await postToServer(url, path, reply, asJson({ conversationId }));
    if (erased) return erased;
    console.error("Still erasing. It continues on the server if you stop this command.");
  }
}
