// The settings that stored turns were derived with.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Settings } from "../../lib/settings";
import { DERIVATION_VERSION, turnSettingsOf, turnSettingsSchema, withTurnSettings } from "../../lib/turns/derivation";
import { isBuiltInDimension } from "../../lib/turns/dimension-names";
import type { Connections } from "../clickhouse/connections";
import { loadPreferences, savePreference } from "../settings/preferences";
import { storedDimensionNames } from "./dimensions";

const [TOPIC, NAME] = ["derivation", "settings"];
/** A derivation's number holds both the program's version and the number of edits to the settings. */
const MOST_VERSIONS = 1000;

const storedSchema = z.object({
  turns: turnSettingsSchema,
  /** Without these, an attribute that is also a dimension would be stored in clear. */
  lookupKeys: z.array(z.string()),
  /** Also those that are no longer configured, which turns keep once their spans have expired. */
  ownDimensions: z.array(z.string()),
  edits: z.number(),
});

const loadStored = async (db: Connections): Promise<z.infer<typeof storedSchema> | undefined> =>
  (await loadPreferences(db, TOPIC, storedSchema)).get(NAME);

/** For a process that was given no configuration file. */
export async function withStoredSettings(db: Connections, defaults: Settings): Promise<Settings> {
  const stored = await loadStored(db);
  return stored ? { ...withTurnSettings(defaults, stored.turns), lookupKeys: stored.lookupKeys } : defaults;
}

/** The first release stored no settings, so only its configuration file says where these dimensions came from. */
export async function findUnexplainedDimensions(db: Connections): Promise<string[]> {
  return (await loadStored(db)) ? [] : scanOwnDimensions(db);
}

const scanOwnDimensions = async (db: Connections): Promise<string[]> =>
  (await storedDimensionNames(db)).filter((name) => !isBuiltInDimension(name));

/** The operator's own dimensions that stored turns may have. */
export const loadOwnDimensions = async (db: Connections): Promise<string[]> =>
  (await loadStored(db))?.ownDimensions ?? scanOwnDimensions(db);

/** Returns the number of the derivation that these settings give, which is new if they have changed. */
export async function storeTurnSettings(db: Connections, settings: Settings): Promise<number> {
  const stored = await loadStored(db);
  const turns = turnSettingsOf(settings);
  const edits = stored ? stored.edits + Number(!isDeepStrictEqual(stored.turns, turns)) : 0;
  const ownDimensions = [...new Set([...(await loadOwnDimensions(db)), ...Object.keys(settings.dimensions)])];
  const next = { turns, lookupKeys: settings.lookupKeys, ownDimensions, edits };
  if (!isDeepStrictEqual(stored, next)) await savePreference(db, TOPIC, NAME, next);
  return edits * MOST_VERSIONS + DERIVATION_VERSION;
}
