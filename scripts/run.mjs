// This runs before anything is installed, so it uses Node alone.
import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));

/**
 * Runs a program in the project's root, and exits if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} [variables]
 */
export function run(program, args, variables) {
  const env = { ...process.env, ...variables, NEXT_TELEMETRY_DISABLED: "1" };
  // On Windows, npm is a batch file.
  const shell = process.platform === "win32" && program === "npm";
  const { status, error } = spawnSync(program, args, { cwd: ROOT, env, shell, stdio: "inherit" });
  if (error) console.error(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * @param {string} script A path under node_modules.
 * @param {string[]} args
 */
export const runTool = (script, args) => run(process.execPath, [join(ROOT, "node_modules", script), ...args]);
