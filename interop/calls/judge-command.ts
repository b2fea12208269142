// Judges saved calls with the readers as they are now, with no build: npx tsx interop/calls/judge-command.ts FOLDER...
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { turnsOfFiles } from "../../cli/files/file-turns";
import { groupBy } from "../../lib/base/collections";
import { encodeJson } from "../../lib/otlp/encode";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import type { Turn } from "../../lib/turns/turn";
import { judgeCall, type Verdict } from "./judge";
import { type Instrumentation, loadCall, type SavedCall } from "./saved-call";
import { formatScorecard, scoreVerdicts } from "./scorecard";

const KINDS = ["framework", "add-on"] as const;

async function readTurns({ exports, frameworkSpans }: SavedCall, kind: Instrumentation): Promise<Turn[]> {
  const folder = mkdtempSync(join(tmpdir(), "turnscope-judge-"));
  try {
    writeFileSync(join(folder, "spans"), kind === "add-on" ? Buffer.concat(exports) : encodeJson(frameworkSpans));
    return await turnsOfFiles([folder], DEFAULT_SETTINGS);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

await new Command()
  .argument("<folder...>", "calls saved by record-command.ts or by the interop tests")
  .action(async (folders: string[]) => {
    const judged: { title: string; kind: Instrumentation; verdicts: Verdict[] }[] = [];
    for (const call of folders.map(loadCall)) {
      for (const kind of KINDS.filter((one) => (one === "add-on" ? call.hasAddOn : call.frameworkSpans.length > 0))) {
        const turns = await readTurns(call, kind);
        judged.push({ title: `${turns[0]?.source ?? ""}, ${kind}`, kind, verdicts: judgeCall(call, turns, kind) });
      }
    }
    for (const [title, calls] of groupBy(judged, (call) => call.title)) {
      const scorecard = scoreVerdicts(
        calls.flatMap(({ verdicts }) => verdicts),
        calls[0]?.kind ?? "framework",
      );
      console.log(`${formatScorecard(title, scorecard)}\n`);
      if (scorecard.failures.length > 0) process.exitCode = 1;
    }
  })
  .parseAsync();
