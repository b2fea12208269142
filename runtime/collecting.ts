// Starts the builder and the intake of spans, each with its threads.
import { Builder } from "../collector/build/builder";
import { addBuilderMetrics } from "../collector/build/builder-metrics";
import { keeperStorage } from "../collector/build/keeper-storage";
import { turnMetrics } from "../collector/metrics/turn-metrics";
import type { Admission } from "../collector/receive/admission";
import { Intake } from "../collector/receive/intake";
import { SkewDetector } from "../collector/receive/skew-detector";
import type { SpanWriter } from "../collector/receive/span-writer";
import { DecoderPool } from "../collector/threads/decoder-pool";
import { KeeperPool } from "../collector/threads/keeper-pool";
import type { MainThread } from "../collector/threads/keeper-worker";
import { saveSkew } from "../db/spans/clock-skews";
import { receiversLookupSecret } from "../db/spans/lookup-secrets";
import { describeSkew } from "../lib/spans/clock-skew";
import type { Shard } from "../lib/spans/shard";
import type { Running } from "./running";

export function createBuilder({ db, settings, problems, log, registry, onClose }: Running, shard: Shard): Builder {
  const count = turnMetrics(registry, Object.keys(settings.services));
  const main: MainThread = {
    ...keeperStorage(db.build),
    onNotBuilt: (traceId, message) => problems.countUnreadable(traceId, message),
    count: (facts) => facts.forEach((fact) => count(...fact)),
  };
  const keepers = new KeeperPool(main, settings, shard);
  const builder = new Builder(db.build, () => keepers.reset(), log, shard);
  addBuilderMetrics(registry, builder);
  onClose(() => builder.stop().finally(() => keepers.close()));
  return builder;
}

export async function createIntake(
  { db, settings, problems, registry, onClose }: Running,
  parts: { writer: SpanWriter; admission: Admission; isBuilderLagging: () => boolean },
): Promise<Intake> {
  const { dimensions, content, lookupKeys } = settings;
  const lookupSecret = await receiversLookupSecret(db.ingest);
  const decoders = new DecoderPool({ dimensions, content, lookupKeys, lookupSecret });
  onClose(() => decoders.close());
  const skews = new SkewDetector((skew) => {
    problems.count("wrong_clock", 0, describeSkew(skew));
    // It is found again in a few seconds.
    saveSkew(db.alerts, skew).catch(() => undefined);
  });
  return new Intake({ ...parts, decode: (...request) => decoders.decode(...request), problems, skews, registry });
}
