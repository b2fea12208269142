// Where `check` gets turns from: OTLP files, the JSON of an earlier run, or a server.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { z } from "zod";
import { ROUTES } from "../../lib/api/routes";
import { InputError } from "../../lib/base/errors";
import { fileError } from "../../lib/base/file-error";
import { formatCount } from "../../lib/base/wording";
import { checkedTurnSchema, type CheckedTurn } from "../../lib/check/run";
import { savedTurnSchema } from "../../lib/check/saved-turn";
import { FileInput } from "../../lib/otlp/file-input";
import { parseJson } from "../../lib/otlp/json";
import type { Settings } from "../../lib/settings";
import { allDimensionsOf, isBuiltInDimension, unknownDimensionAdvice } from "../../lib/turns/dimension-names";
import { unzipping } from "../files/archives";
import { turnsOfFiles } from "../files/file-turns";
import type { RecordingOptions } from "../options/recording-flags";
import { askServer } from "./server-client";

const MOST_SERVER_TURNS = 200_000;

export interface Selection {
  fromMs?: number;
  toMs?: number;
  /** A turn must have one of the values of each dimension. */
  dimensions: ReadonlyMap<string, string[]>;
}

const savedSchema = z.object({ turns: z.array(savedTurnSchema) });
/** A key of the output of `report` or `check`, in whichever order a tool such as jq has left them. */
const SAVED_OPENING = /^\s*\{\s*"(summary|turns|status|baseline|checks)"\s*:/;

/** Null if this is not the JSON of `report` or `check`. */
async function savedTurns(path: string): Promise<CheckedTurn[] | null> {
  try {
    // A pipe can be read only once, so it is left to the OTLP reader.
    if (!(await stat(path)).isFile()) return null;
    const [input, chunks] = [new FileInput(), unzipping(createReadStream(path))];
    await input.fill(chunks);
    if (!SAVED_OPENING.test(input.bytes.toString("utf8", 0, 1024))) return await chunks.return(null).then(() => null);
    while (!input.hasEnded) await input.fill(chunks);
    const saved = savedSchema.safeParse(parseJson(input.bytes.toString(), 1));
    if (saved.success) return saved.data.turns;
    const place = saved.error.issues[0]?.path.join(".");
    throw new InputError(`${place} is missing or wrong. Save the whole output of "report --json" or "check --json".`);
  } catch (error) {
    throw fileError(path, error);
  }
}

export async function turnsOfPaths(
  paths: readonly string[],
  settings: Settings,
  options: RecordingOptions,
): Promise<CheckedTurn[]> {
  const lists: CheckedTurn[][] = [];
  const otlp: string[] = [];
  for (const path of paths) {
    const saved = await savedTurns(path);
    if (saved) lists.push(saved);
    else otlp.push(path);
  }
  if (otlp.length > 0)
    lists.push((await turnsOfFiles(otlp, settings, options)).map((turn) => checkedTurnSchema.parse(turn)));
  // A file that is named twice is no further evidence.
  return [...new Map(lists.flat().map((turn) => [turn.id, turn])).values()];
}

export function select(
  turns: readonly CheckedTurn[],
  { fromMs, toMs, dimensions }: Selection,
  { dimensions: configured }: Settings,
): CheckedTurn[] {
  const own = [...new Set([...Object.keys(configured), ...turns.flatMap((turn) => Object.keys(turn.dimensions))])];
  for (const name of dimensions.keys())
    if (!isBuiltInDimension(name) && !own.includes(name))
      throw new InputError(`${name}: ${unknownDimensionAdvice(name, own)}.`);
  return turns.filter((turn) => {
    const atMs = Date.parse(turn.at);
    const has = allDimensionsOf(turn);
    const isInRange = !(atMs < (fromMs ?? -Infinity) || atMs >= (toMs ?? Infinity));
    return isInRange && [...dimensions].every(([name, values]) => values.includes(has.get(name) ?? ""));
  });
}

export async function turnsOfServer(url: string, { fromMs, toMs, dimensions }: Selection): Promise<CheckedTurn[]> {
  const query = new URLSearchParams({ limit: "1000", initiator: "user" });
  if (fromMs !== undefined) query.set("from", new Date(fromMs).toISOString());
  if (toMs !== undefined) query.set("to", new Date(toMs).toISOString());
  for (const [name, values] of dimensions) for (const value of values) query.append(name, value);

  const pageSchema = savedSchema.extend({ nextCursor: z.string().nullable() });
  const turns = new Map<string, CheckedTurn>();
  for (;;) {
    const page = await askServer(url, `${ROUTES.turns.path}?${query.toString()}`, pageSchema);
    for (const turn of page.turns) turns.set(turn.id, turn);
    if (page.nextCursor === null) return [...turns.values()];
    if (turns.size >= MOST_SERVER_TURNS)
      throw new InputError(
        `Over ${formatCount(MOST_SERVER_TURNS)} turns match. Pick fewer with --last, --from, --to or --filter.`,
      );
    query.set("cursor", page.nextCursor);
  }
}
