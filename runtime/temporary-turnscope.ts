import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { claimDirectory } from "./data-directory";
import { DEFAULT_PORTS, ROLES, type ListeningOptions, type Ports } from "./serve-options";
import { startTurnscope, type Plan, type Turnscope } from "./turnscope";

interface TemporaryPlan extends Pick<Plan, "settings" | "holds">, ListeningOptions {
  /** Keeps the data there instead. */
  dataDir?: string;
}

/** Runs a Turnscope for as long as `use` takes. `data` says where its data is, for the user. */
export async function withTemporaryTurnscope(
  { dataDir, ports, ...plan }: TemporaryPlan,
  use: (turnscope: Turnscope, data: string) => Promise<void>,
): Promise<void> {
  const directory = await claimDirectory(dataDir || (await mkdtemp(join(tmpdir(), "turnscope-demo-"))), plan.holds);
  try {
    const turnscope = await startTurnscope({
      ...plan,
      location: { directory },
      ports: { ...(await freeDefaultPorts(plan.host)), ...ports },
      roles: ROLES,
    });
    await use(turnscope, dataDir ? directory : `${directory} (removed on exit)`).finally(() => turnscope.close());
  } finally {
    if (!dataDir) await rm(directory, { recursive: true, force: true });
  }
}

/** A collector or a real Turnscope may hold the usual ports, and that must not stop a first look. */
async function freeDefaultPorts(host: string): Promise<Ports> {
  const ifFree = (port: number): Promise<number> =>
    new Promise((resolve) => {
      const probe = createServer().on("error", () => resolve(0));
      probe.listen(port, host, () => probe.close(() => resolve(port)));
    });
  const { port, otlpHttpPort, otlpGrpcPort } = DEFAULT_PORTS;
  return {
    port: await ifFree(port),
    otlpHttpPort: await ifFree(otlpHttpPort),
    otlpGrpcPort: await ifFree(otlpGrpcPort),
  };
}
