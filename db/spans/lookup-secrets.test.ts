import { afterAll, expect, it } from "vitest";
import { cleanUp, scratchFolder } from "../../testing/command";
import { openDatabase } from "../clickhouse/database";
import { hashWith, lookupHashes, receiversLookupSecret } from "./lookup-secrets";

const receiversLookupHash = (db) => receiversLookupSecret(db).then(hashWith);

afterAll(cleanUp);

it("can search by the secret of every receiver that started at once, and makes no more after that", async () => {
  const directory = scratchFolder();
  const first = await openDatabase({ directory });
  // On one connection, both look before either saves.
  const racing = await Promise.all([receiversLookupHash(first.ingest), receiversLookupHash(first.ingest)]);
  await first.close();
  const stored = racing.map((hash) => hash("x")).sort();
  expect(stored[0]).not.toBe(stored[1]);

  const db = await openDatabase({ directory });
  const later = await receiversLookupHash(db.ingest);
  const searched = await lookupHashes(db.read);
  await db.close();
  expect(stored).toContain(later("x"));
  expect(searched.map((hash) => hash("x")).sort()).toEqual(stored);
});
