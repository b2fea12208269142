// How near the truth latency is in made-up recordings: see docs/methods/recordings.md.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { cleanUp, reportOf, scratchFolder } from "../command";
import { makeRecording, type MadeUpRecording } from "./made-up-recordings";
import { loadSilero } from "./silero";

const { SEED = "1", CALLS = "72", KEEP_IN, SILERO } = process.env;
const folder = KEEP_IN ?? scratchFolder();
const truthFile = join(folder, ".truth.json");
mkdirSync(folder, { recursive: true });
if (!existsSync(truthFile))
  writeFileSync(
    truthFile,
    JSON.stringify(Array.from({ length: Number(CALLS) }, (_, number) => makeRecording(folder, number, Number(SEED)))),
  );
const recordings: MadeUpRecording[] = JSON.parse(readFileSync(truthFile, "utf8"));

async function measuredByReport() {
  const { turns } = await reportOf(folder, "--agent-channel", "right");
  return (path: string) =>
    turns
      .filter((turn) => turn.conversationId === basename(path, extname(path)) && turn.initiator === "user")
      // A turn that only a recording has is keyed by its place in the file.
      .map((turn) => ({ endMs: parseInt(turn.id.slice(-12), 16) - turn.startsMs, latencyMs: turn.latencyMs }));
}

const measure = await (SILERO ? loadSilero(SILERO) : measuredByReport());
const measured = [];
for (const { path } of recordings) measured.push(await measure(path));
const results = recordings.flatMap((recording, place) => {
  const own = measured[place];
  return recording.turns.map(({ endMs, latencyMs }, index) => {
    const found = own.find((turn) => Math.abs(turn.endMs - endMs) < 600);
    const errorMs = Math.round((found?.latencyMs ?? Infinity) - latencyMs);
    if (process.env.VERBOSE && !(Math.abs(errorMs) <= 50))
      console.log(recording.path, recording.line, recording.voice, Math.round(endMs), Math.round(latencyMs), errorMs);
    return { ...recording, errorMs, extra: index === 0 ? Math.max(own.length - recording.turns.length, 0) : 0 };
  });
});

function rowOf(some: typeof results) {
  const errors = some.map(({ errorMs }) => Math.abs(errorMs)).sort((a, b) => a - b);
  return {
    turns: some.length,
    "within 50 ms": `${((100 * errors.filter((ms) => ms <= 50).length) / some.length).toFixed(1)}%`,
    "median error": errors[errors.length >> 1],
    "false turns": some.reduce((total, { extra }) => total + extra, 0),
  };
}
const rows = ["line", "codec", "voice"].flatMap((by) =>
  [...new Set(results.map((one) => one[by]))].map((value) => [
    value,
    rowOf(results.filter((one) => one[by] === value)),
  ]),
);
console.table(Object.fromEntries([...rows, ["all", rowOf(results)]]));
await cleanUp();
