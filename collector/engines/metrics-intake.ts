import type { Connections } from "../../db/clickhouse/connections";
import { insertPushParts, knownReplicas, partsAround, timesOf } from "../../db/engines/pushes";
import { insertEngineSamples } from "../../db/engines/samples";
import { groupBy } from "../../lib/base/collections";
import { messageOf } from "../../lib/base/errors";
import { isEngineMetric, partsOf, replicaKey, showsEngine, type PushPart } from "../../lib/engines/push-parts";
import { pushedSamples } from "../../lib/engines/pushed";
import type { EngineSettings } from "../../lib/engines/settings";
import type { MetricPoint, Wanted } from "../../lib/otlp/metrics";
import type { ProblemLog } from "../metrics/problem-log";
import type { Admission } from "../receive/admission";
import type { Refusal } from "../receive/refusal";

/** OTLP's ExportMetricsServiceResponse. */
export interface MetricsAcceptance {
  partialSuccess?: { rejectedDataPoints: string; errorMessage: string };
}

const MAX_WAITING_PARTS = 20_000;
/** Their names go into a query, which ClickHouse limits to 256 KiB. */
const REPLICAS_PER_QUERY = 150;

/** Takes pushed metrics, whichever protocol brought them. A success reply means that their samples are on disk. */
export class MetricsIntake {
  /** Requests that come during a write share the next one, since ClickHouse wants few and large inserts. */
  #next: { parts: PushPart[]; stored: Promise<void> } | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly db: Connections,
    private readonly engines: readonly EngineSettings[],
    private readonly problems: Pick<ProblemLog, "count">,
    private readonly admission: Pick<Admission, "takesSimulated"> = { takesSimulated: false },
  ) {}

  /** Resolves once the writes that were begun have ended. */
  async drained(): Promise<void> {
    await this.#writing;
  }

  async receive(decode: (isWanted: Wanted) => MetricPoint[]): Promise<MetricsAcceptance | Refusal> {
    let points: MetricPoint[];
    try {
      points = decode(isEngineMetric);
    } catch (error) {
      const message = `Cannot read the metrics: ${messageOf(error)}`;
      this.problems.count("bad_request", 0, message);
      return { refused: "bad_request", message };
    }
    const { parts, rejected } = partsOf(points, this.engines, Date.now(), this.admission.takesSimulated);
    if (parts.length > 0) {
      if ((this.#next?.parts.length ?? 0) > MAX_WAITING_PARTS) {
        return this.#sendBack({ refused: "overloaded", message: "Storing metrics has fallen behind" });
      }
      try {
        await this.#write(parts);
      } catch (error) {
        return this.#sendBack({ refused: "storage_failed", message: messageOf(error) });
      }
    }
    const [errorMessage] = rejected;
    if (errorMessage === undefined) return {};
    this.problems.count("invalid_metrics", 0, errorMessage);
    return { partialSuccess: { rejectedDataPoints: String(rejected.length), errorMessage } };
  }

  #sendBack(refusal: Refusal): Refusal {
    this.problems.count("metrics_not_stored", 0, refusal.message);
    return refusal;
  }

  #write(parts: readonly PushPart[]): Promise<void> {
    if (!this.#next) {
      const batch: PushPart[] = [];
      const stored = this.#writing.then(async () => {
        this.#next = undefined;
        const replicas = [...groupBy(batch, replicaKey).values()];
        while (replicas.length > 0) await this.#store(replicas.splice(0, REPLICAS_PER_QUERY).flat());
      });
      this.#next = { parts: batch, stored };
      this.#writing = stored.catch(() => undefined);
    }
    for (const part of parts) this.#next.parts.push(part);
    return this.#next.stored;
  }

  async #store(received: readonly PushPart[]): Promise<void> {
    const parts = await this.#ofEngines(received);
    if (parts.length === 0) return;
    await insertPushParts(this.db, parts);
    const { stored, version } = await partsAround(this.db, parts);
    const storedOf = groupBy(stored, replicaKey);
    const samples = [...groupBy(parts, replicaKey)].flatMap(([key, own]) =>
      pushedSamples(storedOf.get(key) ?? [], timesOf(own), this.#engineOf(own[0]?.pool)),
    );
    await insertEngineSamples(
      this.db,
      samples.map((sample) => ({ ...sample, version })),
    );
  }

  /** Leaves out the failed scrapes of targets that are not known to be engines. */
  async #ofEngines(parts: readonly PushPart[]): Promise<PushPart[]> {
    const known = new Set(parts.filter((part) => showsEngine(part) || this.#engineOf(part.pool)).map(replicaKey));
    const doubtful = parts.filter((part) => !known.has(replicaKey(part)));
    for (const key of await knownReplicas(this.db, doubtful)) known.add(key);
    return parts.filter((part) => known.has(replicaKey(part)));
  }

  #engineOf(pool: string | undefined): EngineSettings | undefined {
    return this.engines.find(({ name }) => name === pool);
  }
}
