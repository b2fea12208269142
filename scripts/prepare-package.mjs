// npm's `prepare` step, the only one that it runs on a package that comes from a git URL. Its arguments go to prepare.mjs.
import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { ROOT } from "./run.mjs";

const { npm_command: command = "", npm_config_local_prefix: project = ROOT } = process.env;

// npm also runs it after each install into the checkout itself, where a build would only slow `npm ci` down.
const isOwnInstall = !["pack", "publish"].includes(command) && realpathSync(project) === realpathSync(ROOT);

if (!isOwnInstall) {
  // These settings are about the npm that called, and would misdirect the one that installs the build's tools.
  const callers = /^npm_config_(global|location|prefix|local_prefix|workspaces?|dry_run|omit)$/i;
  const env = { ...process.env };
  for (const name of Object.keys(env)) if (callers.test(name)) env[name] = undefined;
  // Scripts read the tarball's name from the output of `npm pack`, so the build writes to standard error.
  const args = ["scripts/prepare.mjs", ...process.argv.slice(2)];
  process.exitCode = spawnSync(process.execPath, args, { cwd: ROOT, env, stdio: ["ignore", 2, 2] }).status ?? 1;
}
