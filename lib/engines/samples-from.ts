// Brings every engine's metrics to one model.
import { greatest, groupBy, isPresent, recordOf } from "../base/collections";
import {
  COUNTER_SOURCES,
  GPU_NAMES,
  kindOf,
  LEVEL_SOURCES,
  nameOf,
  PROCESS_START,
  SIMULATED,
  TRITON_QUEUE,
  type CounterSource,
  type Term,
} from "./catalogue";
import { gpuFigures } from "./gpus";
import { increasesOf } from "./increases";
import { bySeries, modelOf, type Point, type Reading } from "./point";
import { INCREASES, LEVELS, type EngineFigure, type EngineKind, type EngineSample, type StoredSample } from "./sample";
import { asShare, scaled, totalOf, wholeSum } from "./values";

export type Origin = Pick<EngineSample, "pool" | "replica" | "intervalMs">;

const NO_FIGURES = recordOf([...LEVELS, ...INCREASES], () => null);

export const downSample = (
  { pool, replica, intervalMs }: Origin,
  atMs: number,
  kind: EngineKind | null,
  downReason: string | null,
): EngineSample => ({ pool, replica, intervalMs, atMs, model: "", kind, downReason, ...NO_FIGURES });

export const SIMULATED_REFUSED =
  "It is a simulated engine, whose figures are not stored with real data. Read it with a new --data-dir.";

/** For a place that holds real data: a simulated engine is down there, and none of its figures is kept. */
export const withoutSimulated = (samples: readonly StoredSample[]): StoredSample[] =>
  samples.map((sample) => (sample.simulated ? downSample(sample, sample.atMs, null, SIMULATED_REFUSED) : sample));

/**
 * A sample for each model in the reading, and none if it holds no engine's metrics. GPUs belong to no model, so they are
 * in the sample whose model is empty. Increases count from the `earlier` readings, oldest first.
 */
export function samplesFrom(origin: Origin, reading: Reading, earlier: readonly Reading[] = []): EngineSample[] {
  const { atMs } = reading;
  const all = [...bySeries(reading.points).values()];
  const kind = kindOf(all);
  const onVllm = new Set(all.filter(({ name }) => name.startsWith("vllm_")).map(modelOf));
  // The backend's own metrics are off by default, but its models are usually named after it.
  const isNoEvidence = (point: Point): boolean =>
    TRITON_QUEUE.includes(point.name) && (onVllm.has(modelOf(point)) || /vllm/i.test(modelOf(point)));
  const points = all.filter((point) => !isNoEvidence(point));
  const increases = groupBy(increasesOf({ atMs, points }, earlier), modelOf);
  const models = groupBy(
    all.filter(({ name }) => name !== PROCESS_START && name !== SIMULATED),
    (point) => (GPU_NAMES.has(point.name) ? "" : modelOf(point)),
  );
  return [...models].map(([model, own]) => ({
    ...downSample(origin, atMs, kind, null),
    model,
    ...(points.some(({ name }) => name === SIMULATED) && { simulated: true }),
    waiting: level(
      LEVEL_SOURCES.waiting,
      own.filter((point) => !isNoEvidence(point)),
      requestsIn,
    ),
    running: level(LEVEL_SOURCES.running, own, requestsIn),
    // Each rank has a cache of its own, and the fullest is the one that holds requests up.
    kvCacheUsage: level(LEVEL_SOURCES.kvCacheUsage, own, (series) =>
      greatest(series.map(({ value }) => asShare(value))),
    ),
    ...gpuFigures(own.filter(({ name }) => GPU_NAMES.has(name))),
    ...Object.fromEntries(COUNTER_SOURCES.flatMap((sources) => counted(sources, increases.get(model) ?? []))),
  }));
}

function seriesOf(term: Term, points: readonly Point[]): Point[] {
  const where = Object.entries(typeof term === "string" ? {} : term.where);
  return points.filter(
    ({ name, labels }) => name === nameOf(term) && where.every(([key, text]) => labels[key] === text),
  );
}

function level(
  sources: Term[][],
  points: readonly Point[],
  combine: (series: Point[]) => number | null,
): number | null {
  const values = sources.map((terms) =>
    wholeSum(
      terms
        .map((term) => seriesOf(term, points))
        .filter((series) => series.length > 0)
        .map(combine),
    ),
  );
  return values.find(isPresent) ?? null;
}

/** With priority scheduling, SGLang gives a total beside its count for each priority. */
function requestsIn(series: readonly Point[]): number | null {
  const totals = series.filter(({ labels }) => labels.priority === undefined);
  return totalOf(totals.length > 0 ? totals : series);
}

function counted(sources: CounterSource[], increases: readonly Point[]): (readonly [EngineFigure, number | null])[] {
  const candidates = sources.map((source) =>
    source.map(
      ({ figure, names, scale = 1 }) =>
        [figure, scaled(wholeSum(names.map((name) => totalOf(seriesOf(name, increases)))), scale)] as const,
    ),
  );
  return candidates.find((figures) => figures.every(([, value]) => value !== null)) ?? [];
}
