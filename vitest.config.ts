import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defaultExclude, defineConfig } from "vitest/config";

/** They play many minutes of simulated calls, which CI has no room for. */
const SCENARIOS = "{pipeline,server}/**/*scenarios.test.ts";
/** They need a ClickHouse server: see testing/storage.vitest.config.ts. */
export const ON_A_SERVER = "{cli,db}/**/{*server,remote}.test.ts";

export default defineConfig({
  resolve: {
    alias: [
      { find: /^@turnscope\/kit(.*)$/, replacement: `${fileURLToPath(new URL("kit", import.meta.url))}$1/index.ts` },
    ],
  },
  test: {
    // Embedded ClickHouse opens one directory per process, and must stay on its main thread.
    pool: "forks",
    // Tests mostly wait for a server, so even two cores have room for three at once.
    maxWorkers: Math.max(availableParallelism() - 1, 3),
    env: { UV_THREADPOOL_SIZE: "16" },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: [
            "{caller,cli,collector,components,db,docs,kit,pipeline,runtime,scripts,server}/**/*.test.ts",
            "interop/calls/*.test.ts",
          ],
          exclude: [...defaultExclude, SCENARIOS, ON_A_SERVER],
        },
      },
      // The domain holds no state, so its tests share their modules, which take longer to load than most do to run.
      // Projects run in order of name, which keeps its long property tests from finishing alone.
      { extends: true, test: { name: "lib", include: ["lib/**/*.test.ts"], isolate: false } },
      { extends: true, test: { name: "scenarios", include: [SCENARIOS] } },
      { extends: true, test: { name: "faults", include: ["testing/faults/*.test.ts"], testTimeout: 600_000 } },
      { extends: true, test: { name: "interop", include: ["interop/*.test.ts"], testTimeout: 300_000 } },
    ],
  },
});
