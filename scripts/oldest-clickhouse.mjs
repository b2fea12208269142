// Fetches the oldest supported ClickHouse for the storage tests. This release of chdb holds 25.8.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./run.mjs";

const RELEASE = "4.0.2";
const FOLDER = join(ROOT, "node_modules/.cache/oldest-clickhouse");

if (!process.env.TEST_CLICKHOUSE_URL && !existsSync(join(FOLDER, `chdb-${RELEASE}.dist-info`))) {
  const options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--upgrade", "--target", FOLDER];
  run(process.env.PYTHON ?? "python3", ["-m", "pip", "install", ...options, `chdb==${RELEASE}`]);
}
