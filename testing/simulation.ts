// Plays a scenario on a virtual clock, so that a test gets minutes of calls at once and the same ones every time.
import { saveRecording } from "../pipeline/simulation/call";
import { recordEngine } from "../pipeline/simulation/engine-log";
import { Run, type RunPlan } from "../pipeline/simulation/run";
import { SCENARIOS, type ScenarioName } from "../pipeline/simulation/scenarios";
import { VirtualClock } from "../pipeline/time";
import type { Server } from "./command";

interface Playing {
  minutes?: number;
  record?: string;
  startsAt?: string;
}

export async function playScenario(
  server: Server,
  name: ScenarioName,
  { minutes = 3, record, startsAt = "2026-12-01T09:00:00Z", ...plan }: Partial<RunPlan> & Playing = {},
) {
  const clock = new VirtualClock(Date.parse(startsAt));
  const saving: Promise<void>[] = [];
  const run = new Run({
    url: server.url,
    clock,
    scenario: SCENARIOS[name],
    calls: SCENARIOS[name].calls,
    durationMs: minutes * 60_000,
    seed: 1,
    modes: ["streaming"],
    strategies: ["stop"],
    serviceOf: (mode) => mode,
    // Waiting for the disk would let virtual time run on.
    onRecording: record ? async (id, recording) => void saving.push(saveRecording(record, id, recording)) : undefined,
    ...plan,
  });
  const engineLog = recordEngine(run.fleet, clock, clock.now() + minutes * 60_000);
  const played = run.play();
  for (let left = minutes; left > 0; left -= 0.5) {
    await clock.runUntil(clock.now() + 30_000);
    await run.fleet.flush();
  }
  await clock.runUntil(Infinity);
  await Promise.all([played, ...saving]);
  await run.fleet.flush();
  const metrics = await run.fleet.metrics();
  await run.fleet.shutdown();

  await server.built();
  const filter = `tag.run=${run.switchboard.id}`;
  const turns = await server.allTurns(filter);
  return { turns, metrics, engineLog, get: (route: string, more = "") => server.get(`${route}?${filter}&${more}`) };
}
