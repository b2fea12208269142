// Checks the Python add-on in an environment that has both frameworks: node scripts/python.mjs install|test|bench
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./run.mjs";

const ENVIRONMENT = join(ROOT, "python/.venv");
const FRAMEWORKS = ["pipecat", "livekit"];

/** @param {string[]} args */
const python = (...args) =>
  run(join(ENVIRONMENT, "bin/python"), args, { PYTHONPATH: join(ROOT, "python/tests/support") });

if (!existsSync(ENVIRONMENT)) run(process.env.PYTHON ?? "python3", ["-m", "venv", ENVIRONMENT]);
const quietly = ["--quiet", "--disable-pip-version-check"];
python("-m", "pip", "install", ...quietly, "--editable", "python/", "-r", "python/tests/requirements.txt");

if (process.argv[2] === "test") {
  python("-m", "ruff", "check", "python", "interop", "models", "testing");
  python("-m", "ruff", "format", "--check", "python", "testing");
  python("-m", "mypy", "--config-file", "python/pyproject.toml", "python/src", "testing/clickhouse");
  python("-m", "pytest", "-q", "python/tests", ...FRAMEWORKS.map((name) => `--ignore=python/tests/${name}`));
  // Their test files have the same names, so each framework has a run of its own.
  for (const name of FRAMEWORKS) python("-m", "pytest", "-q", `python/tests/${name}`);
}
if (process.argv[2] === "bench") for (const name of FRAMEWORKS) python(`python/tests/${name}/bench_cpu.py`);
