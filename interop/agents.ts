import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { cleanEnvironment } from "../testing/command";
import { ROOT } from "../testing/fixtures";
import { findPython } from "./calls/agent-process";

/** Plays a scripted call on the agent in the folder of this name. */
export async function runAgent(
  name: string,
  scenario: string,
  truthFile: string,
  variables: Record<string, string>,
): Promise<void> {
  const isNode = name === "kit" || name === "livekit-node";
  const script = isNode ? ["--import", "tsx", "agent.ts"] : ["agent.py"];
  await promisify(execFile)(isNode ? process.execPath : findPython(name), [...script, scenario, truthFile], {
    cwd: join(ROOT, "interop", name),
    env: cleanEnvironment(variables),
    maxBuffer: 2 ** 26,
  });
}
