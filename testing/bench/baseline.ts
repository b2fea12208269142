// An earlier commit's server, to measure beside this one.
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { FREE_PORTS, scratchFolder, start, type Server } from "../command";
import { ROOT } from "../fixtures";

/** Empty for none. */
export const BASELINE = process.env.BASELINE ?? "da777de";

/** It runs on today's packages, so that only Turnscope's own code differs. */
export function serveBaseline(): Promise<Server> {
  const folder = scratchFolder();
  const archive = execFileSync("git", ["archive", BASELINE], { cwd: ROOT, maxBuffer: 2 ** 28 });
  execFileSync("tar", ["-x"], { cwd: folder, input: archive });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  execFileSync(process.execPath, ["scripts/build.mjs", "cli"], { cwd: folder });
  const args = ["serve", "--data-dir", scratchFolder(), ...FREE_PORTS];
  return start(args, {}, "Data", join(folder, "bin/turnscope.cjs"));
}
