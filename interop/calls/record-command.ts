// Records one call: npx tsx interop/calls/record-command.ts AGENT SCRIPT FOLDER [--no-add-on]
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Command } from "commander";
import type { Script } from "./plan";
import { recordCall } from "./record";
import { SCRIPTS } from "./scripts";

await new Command()
  .argument("<agent>", "pipecat or livekit-python")
  .argument("<script>", `${Object.keys(SCRIPTS).join(", ")}, or a JSON file`)
  .argument("<folder>", "where to save the call")
  .option("--no-add-on", "send the framework's own spans only")
  .action(async (agent: string, name: string, folder: string, { addOn }: { addOn: boolean }) => {
    const script = SCRIPTS[name] ?? (JSON.parse(readFileSync(name, "utf8")) as Script);
    const { utterances } = await recordCall({ agent, script, addOn, folder: resolve(folder) });
    console.table(
      utterances.map(({ step, heardAfterMs, stopMs, callerLateMs }) => ({
        step: step.name,
        heardAfterMs: heardAfterMs.join(", "),
        stopMs,
        callerLateMs,
      })),
    );
  })
  .parseAsync();
