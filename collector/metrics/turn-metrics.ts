import { Counter, Histogram, type Registry } from "prom-client";
import { fit } from "../../lib/notify/text";
import { OUTCOMES, STAGES } from "../../lib/turns/turn";
import type { CountedTurn, Fact } from "./turn-counter";

/** With a bound at each preset's budget, the share of turns within it is exact. */
const LATENCY_SECONDS = [
  0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7.5, 10, 30,
];
const STAGE_SECONDS = [0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 10];
const MOST_SERVICES = 50;
const OTHER_SERVICES = "(other)";

type Labels = Partial<Record<"service" | "simulated", string>>;

/** Registers the turn metrics, and returns what adds to them. The `configured` services always keep their names. */
export function turnMetrics(
  registry: Registry,
  configured: readonly string[],
): (fact: Fact, turn: CountedTurn) => void {
  const metric = <Label extends string>(name: string, help: string, ...more: Label[]) => ({
    name: `turnscope_${name}`,
    help,
    labelNames: ["service" as const, "simulated" as const, ...more],
    registers: [registry],
  });
  const turns = new Counter(metric("turns_total", "Turns, whoever began them."));
  const noAudio = new Counter(
    metric("turns_without_audio_total", "Turns whose caller waited for audio that never came. They have no latency."),
  );
  const outcomes = new Counter(metric("turn_outcomes_total", "Judged turns, by how the turn-taking went.", "outcome"));
  const latency = new Histogram({
    ...metric("turn_latency_seconds", "From the end of the caller's speech to the agent's first audio."),
    buckets: LATENCY_SECONDS,
  });
  const stages = new Histogram({
    ...metric("turn_stage_seconds", "A stage's share of the latency, in the turns that report it.", "stage"),
    buckets: STAGE_SECONDS,
  });

  const started = new Set<string>();
  /** increase() misses the step by which a series first appears, so they all start at 0. */
  const start = (labels: Labels): Labels => {
    const key = JSON.stringify(labels);
    if (started.has(key)) return labels;
    started.add(key);
    for (const counter of [turns, noAudio]) counter.inc(labels, 0);
    for (const outcome of OUTCOMES) outcomes.inc({ ...labels, outcome }, 0);
    latency.zero(labels);
    return labels;
  };
  const named = new Set(configured.map(asLabel));
  const mostNamed = named.size + MOST_SERVICES;
  for (const service of named) start({ service });

  return (fact, turn) => {
    const { service: stated = "unknown_service" } = turn;
    const name = named.has(stated) ? stated : asLabel(stated);
    if (named.size < mostNamed) named.add(name);
    const service = named.has(name) ? name : OTHER_SERVICES;
    const labels = start(turn.isSimulated ? { service, simulated: "true" } : { service });
    if (fact === "turn") turns.inc(labels);
    else if (fact === "outcome") outcomes.inc({ ...labels, outcome: turn.outcome ?? "" });
    else if (turn.latencyMs === null) noAudio.inc(labels);
    else {
      latency.observe(labels, turn.latencyMs / 1000);
      for (const stage of STAGES) {
        const shareMs = turn.stagesMs[stage];
        if (shareMs !== null) stages.observe({ ...labels, stage }, shareMs / 1000);
      }
    }
  };
}

const asLabel = (service: string): string => fit(service, 200);
