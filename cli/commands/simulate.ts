import { mkdir } from "node:fs/promises";
import type { OverlapStrategy } from "@turnscope/kit";
import { ROUTES } from "../../lib/api/routes";
import { InputError, messageOf } from "../../lib/base/errors";
import { fileError } from "../../lib/base/file-error";
import * as words from "../../lib/base/wording";
import { capacitySentences } from "../../lib/queueing/capacity-wording";
import { verdictSentences } from "../../lib/queueing/verdict-wording";
import type { NetworkName } from "../../pipeline/callers/network";
import { MODES, STRATEGIES, type Mode } from "../../pipeline/protocol";
import { saveRecording } from "../../pipeline/simulation/call";
import { simulatedDesk } from "../../pipeline/simulation/desk";
import { Run } from "../../pipeline/simulation/run";
import { SCENARIOS, type ScenarioName } from "../../pipeline/simulation/scenarios";
import { realClock } from "../../pipeline/time";
import { turnsBuilt } from "../client/built-turns";
import { askServer, checkTakesSimulated } from "../client/server-client";
import { referenceService, withAgentServer } from "../demo/agent-server";
import { watchLag } from "../demo/lag";
import { stopSignal } from "../output/foreground";
import { createProgress } from "../output/terminal";

export interface SimulateOptions {
  url: string;
  scenario: ScenarioName;
  calls?: number;
  /** In milliseconds. */
  duration: number;
  seed: number;
  mode: Mode | "all";
  strategy: OverlapStrategy | "all";
  network?: NetworkName;
  record?: string;
  agentPort: number;
}

export async function simulate(options: SimulateOptions): Promise<void> {
  const { url, duration: durationMs, seed, network, record } = options;
  const signal = stopSignal();
  await checkTakesSimulated(url);
  const failToRecord = (error: unknown): never => {
    throw fileError(record ?? "", error);
  };
  if (record) await mkdir(record, { recursive: true }).catch(failToRecord);

  const scenario = SCENARIOS[options.scenario];
  const calls = options.calls ?? scenario.calls;
  const modes = options.mode === "all" ? MODES : [options.mode];
  const run = new Run({
    ...{ url, scenario, calls, durationMs, seed, network, modes },
    clock: realClock,
    strategies: options.strategy === "all" ? STRATEGIES : [options.strategy],
    serviceOf: referenceService,
    tags: { scenario: options.scenario },
    onRecording: record ? (id, recording) => saveRecording(record, id, recording).catch(failToRecord) : undefined,
  });

  const from = new Date().toISOString();
  await withAgentServer(options.agentPort, simulatedDesk(run.fleet, url, referenceService), async (agent) => {
    console.log(
      `Simulating ${options.scenario}: up to ${words.countOf(calls, "call")} at once for ${durationMs / 1000} s, seed ${seed}. Ctrl+C stops it.`,
    );
    console.log(`  Talk       ${agent.url}\n  Engine     ${agent.url}/metrics\n  GPU        ${agent.url}/gpu-metrics`);
    const [progress, lagWarning] = [createProgress(), watchLag()];
    const ticker = setInterval(() => {
      const elapsed = Math.round((Date.now() - Date.parse(from)) / 1000);
      progress.update(`${elapsed} s: ${words.countOf(run.switchboard.callsPlaced, "call")} so far`);
    }, 1000);
    await run.play(agent.line, signal).finally(() => (clearInterval(ticker), progress.clear()));
    for (const warning of lagWarning()) console.error(warning);
    await run.fleet.flush().catch((error: unknown) => {
      throw new InputError(messageOf(error));
    });
  }).finally(() => run.fleet.shutdown());

  const to = new Date().toISOString();
  await turnsBuilt(url);
  for (const service of modes.map(referenceService)) {
    const ofRun = new URLSearchParams({ service, "tag.run": run.switchboard.id }).toString();
    const { summary, breakdown } = await askServer(url, `${ROUTES.breakdown.path}?${ofRun}`, ROUTES.breakdown.reply);
    const accuracy = words.formatShare(summary.turnTaking.accuracy);
    console.log(`\n${service}: ${words.countOf(summary.turns, "turn")}, turn-taking accuracy ${accuracy}.`);
    console.log(
      `${words.verdict(summary, breakdown)}\n${url}/?${new URLSearchParams({ service, from, to }).toString()}`,
    );
    const { verdict, capacity } = await askServer(
      url,
      `${ROUTES.queueing.path}?${new URLSearchParams({ service, from, to }).toString()}`,
      ROUTES.queueing.reply,
    );
    if (!verdict.isQueueing) continue;
    console.log([verdictSentences(verdict)[0], ...capacitySentences(capacity)].join(" "));
    console.log(`${url}/gpu/?${new URLSearchParams({ service, from, to }).toString()}`);
  }
}
