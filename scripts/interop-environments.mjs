// Installs the newest release of each framework that the registries offer, each in an environment of its own.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./run.mjs";

for (const name of ["python", "pipecat", "livekit-python"]) {
  const environment = join(ROOT, "interop/.envs", name);
  if (!existsSync(environment)) run(process.env.PYTHON ?? "python3", ["-m", "venv", environment]);
  run(join(environment, "bin/python"), [
    "-m",
    "pip",
    "install",
    "--quiet",
    "--upgrade",
    "-r",
    `interop/${name}/requirements.txt`,
    "ruff",
  ]);
  run(join(environment, "bin/ruff"), ["check", "--no-cache", `interop/${name}`]);
}
run("npm", ["update", "--prefix", "interop/livekit-node", "--no-audit", "--no-fund", "--loglevel=error"]);
run("npm", ["run", "--prefix", "interop/livekit-node", "--silent", "typecheck"]);
