// Which turns a pool of engines served, and how sure that is.
import { z } from "zod";
import { groupBy } from "../base/collections";
import { ENGINE_KINDS, type EngineKind } from "../engines/sample";
import type { EngineSettings } from "../engines/settings";
import { PROVIDER_STAGES, type ProviderStage } from "../turns/turn";

/** A pool as its samples in some range show it. */
export interface SeenPool {
  name: string;
  kind: EngineKind | null;
  models: string[];
  intervalMs: number;
  /** The longest queue of any one replica. */
  mostWaiting: number | null;
  firstMs: number;
  lastMs: number;
  simulated: boolean;
}

/** A model that turns name. Empty for those that name none. */
export interface UsedModel {
  stage: ProviderStage;
  model: string;
  /** Some of its turns report a queue time, which a hosted API's never do. */
  reportsQueue: boolean;
}

export const servingSchema = z.object({
  pools: z.array(z.string()).describe("Pools that serve the same turns share their calls, and count as one."),
  link: z
    .enum(["configured", "model_name", "assumed", "unknown"])
    .describe(
      "`assumed`: it is the only engine, and nothing links it. `unknown`: it is one of several such, or the turns name other models.",
    ),
  services: z.array(z.string()).describe("Its turns are those of these services. Empty for any."),
  models: z.array(z.string()).describe("And those that name one of these models. Empty for any."),
  queues: z.array(z.string()).describe("Of several models on its endpoints, those whose figures count. Empty for all."),
  stages: z.array(z.enum(PROVIDER_STAGES)).describe("The stages that it serves."),
  gpuPools: z.array(z.string()).describe("The pools that its GPU figures come from."),
});
export type Serving = z.infer<typeof servingSchema>;

export const replicaSchema = z.object({
  pool: z.string(),
  replica: z.string(),
  kind: z.enum(ENGINE_KINDS).nullable(),
  models: z.array(z.string()),
  at: z.string().describe("When this sample was taken."),
  state: z.enum(["ready", "down", "gone"]).describe("Gone: it is no longer sampled, as after a scale-down."),
  downReason: z.string().nullable(),
  waiting: z.number().nullable(),
  running: z.number().nullable(),
  kvCacheUsage: z.number().nullable(),
  gpuUtilization: z.number().nullable(),
  gpuMemoryUsage: z.number().nullable(),
  queueMs: z.number().nullable().describe("The mean since the sample before."),
  prefixCacheHitRate: z.number().nullable().describe("Since the sample before."),
  emptyMeans: z
    .array(z.enum(["queueMs", "prefixCacheHitRate"]))
    .describe("Those of the two that it reports, but are null since it had no request."),
});
export type Replica = z.infer<typeof replicaSchema>;

type Link = Pick<EngineSettings, "services" | "models">;

const overlap = (some: readonly string[], others: readonly string[]): boolean =>
  some.length === 0 || others.length === 0 || some.some((one) => others.includes(one));

/** The models to take an only engine to serve, when nothing links it. Null if the turns seem to go elsewhere. */
function assumedModels({ kind, models }: SeenPool, used: readonly UsedModel[]): string[] | null {
  // Triton's models have names of their own, and may serve any stage.
  if (kind === "triton") return [];
  const llms = used.filter(({ stage }) => stage === "llm");
  const [queued, others] = [llms.filter((one) => one.reportsQueue), llms.filter((one) => !one.reportsQueue)];
  if (!others.some(({ model }) => model !== "")) return [];
  if (queued.length > 0) return queued.some(({ model }) => model === "") ? [] : queued.map(({ model }) => model);
  return models.length > 0 ? null : [];
}

/** The engines that have a queue, the longest queue first. */
export function servingsOf(
  seen: readonly SeenPool[],
  engines: readonly EngineSettings[],
  used: readonly UsedModel[],
): Serving[] {
  const linkOf = ({ name }: SeenPool): Link => engines.find((one) => one.name === name) ?? { services: [], models: [] };
  const modelsOf = (pool: SeenPool): string[] => {
    const linked = linkOf(pool).models;
    return linked.length > 0 ? linked : pool.models.filter((name) => used.some(({ model }) => model === name));
  };
  const queueing = seen
    .filter(({ kind }) => kind !== "dcgm")
    .sort((a, b) => (b.mostWaiting ?? -1) - (a.mostWaiting ?? -1));
  const groups = groupBy(queueing, (pool) => {
    const models = modelsOf(pool).toSorted();
    // Pools that serve one model share its calls, whatever they run. One that never answered may be a GPU's exporter.
    const likeness = models.length > 0 && pool.kind !== null ? [] : [pool.kind, pool.models.toSorted()];
    return JSON.stringify([linkOf(pool).services.toSorted(), models, likeness]);
  });
  return [...groups.values()].flatMap((members): Serving[] => {
    const [first] = members;
    if (!first) return [];
    const { services, models: linked } = linkOf(first);
    const isConfigured = services.length + linked.length > 0;
    const known = modelsOf(first);
    const assumed = !isConfigured && known.length === 0 && groups.size === 1 ? assumedModels(first, used) : null;
    const models = assumed ?? known;
    const named = PROVIDER_STAGES.filter((one) =>
      used.some(({ stage, model }) => stage === one && models.includes(model)),
    );
    const pools = members.map(({ name }) => name).sort();
    // A Triton ensemble queues under the names of its steps, which no turn names.
    const isSeparable = members.every(
      (pool) => pool.kind !== "triton" && pool.models.some((name) => models.includes(name)),
    );
    // An exporter that nothing links may watch any of several engines' GPUs.
    const gpus = seen.filter((pool) => {
      const link = linkOf(pool);
      if (pool.kind !== "dcgm" || !overlap(link.services, services) || !overlap(link.models, models)) return false;
      return (
        groups.size === 1 ||
        (link.services.length > 0 && services.length > 0) ||
        (link.models.length > 0 && models.length > 0)
      );
    });
    return [
      {
        pools,
        link: isConfigured ? "configured" : known.length > 0 ? "model_name" : assumed ? "assumed" : "unknown",
        services,
        models,
        queues: isSeparable ? models : [],
        // Of the kinds, only Triton commonly serves speech.
        stages: named.length > 0 ? named : first.kind === "triton" ? [...PROVIDER_STAGES] : ["llm"],
        gpuPools: gpus.length > 0 ? gpus.map(({ name }) => name) : first.kind === "triton" ? pools : [],
      },
    ];
  });
}

/** False only if its link rules these services or models out. An empty list rules nothing out. */
export const mayServe = (serving: Serving, services: readonly string[], models: readonly string[] = []): boolean =>
  overlap(serving.services, services) && overlap(serving.models, models);

export const poolLabel = ({ pools }: Pick<Serving, "pools">): string => pools.join(" + ");

/** What is taken for granted about whose turns these are. */
export function linkSentence(serving: Serving): string {
  const { link, services, models } = serving;
  const name = poolLabel(serving);
  const turns = [
    services.length > 0 && `of ${services.join(" and ")}`,
    models.length > 0 && `that used ${models.join(" or ")}`,
  ].filter(Boolean);
  const advice = "Give it services or models in the configuration.";
  if (link === "assumed" && models.length > 0)
    return `Nothing links ${name} to any calls. It is assumed to serve the turns ${turns.join(" ")}, since only those report a queue. ${advice}`;
  if (link === "assumed")
    return `Nothing links ${name} to any calls. As the only engine, it is assumed to serve them all. ${advice}`;
  if (link === "unknown")
    return `Nothing says which calls ${name} serves, so its metrics are not compared with any. ${advice}`;
  return link === "configured"
    ? `${name} serves the turns ${turns.join(" ")}.`
    : `${name} is assumed to serve the turns ${turns.join(" ")}, since it reports that model.`;
}
