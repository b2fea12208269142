import { z } from "zod";
import { sampledShareSchema } from "../changes/change";
import { spreadSchema } from "../overview/summary";
import { capacitySchema } from "../queueing/capacity";
import { replicaSchema, servingSchema } from "../queueing/pools";
import { verdictSchema } from "../queueing/verdict";
import { filterQuery, msParameter, oneOrMore, timeParameter } from "./filter";
import { budgetParameter, type Route } from "./route";

const figure = z.number().nullable();

const pointSchema = z.object({
  at: z.string().describe("The bucket's start."),
  waitMs: spreadSchema.describe("Latency, with a turn that got no audio counted by its wait."),
  queueMs: spreadSchema.describe("Of the turns that report a queue time."),
  calls: z.number().describe("Peak concurrent calls, scaled up by each service's sampleRate."),
  readyReplicas: figure.describe("The fewest that were ready at the same time."),
  downReplicas: figure.describe("The most that were down at the same time."),
  waiting: figure.describe("The mean of the sum over the ready replicas, as is `running`."),
  mostWaiting: figure,
  running: figure,
  engineQueueMs: figure.describe("The mean queue time, as the engine reports it."),
  firstTokenMs: figure.describe("The mean time to the first token, likewise."),
  kvCacheUsage: figure.describe("Mean KV cache usage of the fullest replica, 0 to 1."),
  prefixCacheHitRate: figure,
  preemptions: figure,
  gpuUtilization: figure,
  gpuMemoryUsage: figure,
});
export type QueuePoint = z.infer<typeof pointSchema>;

export const QUEUEING_ROUTES = {
  queueing: {
    method: "GET",
    path: "/api/v1/queueing",
    summary:
      "One engine's queue compared with the turns that it served: a verdict, its capacity, and time series of both.",
    input: filterQuery.safeExtend({
      budget: budgetParameter,
      budgetMs: msParameter.optional().describe("A total to use instead of the budget's."),
      engine: z.string().optional().describe("A pool. By default the one with the longest queue; empty for none."),
      calls: z.coerce.number("use a number of calls").positive().max(1e9).optional().describe("For `replicasNeeded`."),
    }),
    reply: z.object({
      serving: servingSchema.nullable().describe("The engine that the metrics describe."),
      servings: z.array(servingSchema).describe("Each engine with a queue that was sampled in the range."),
      services: z.array(z.string()).describe("The services whose turns are counted."),
      verdict: verdictSchema.describe("Compares the slowest turns that are over budget with the faster half."),
      slowest: z.object({
        turns: z.number().describe("Those at or above the P99 of the wait."),
        fromMs: figure.describe("That P99."),
        reporting: z.number().describe("Those of them that report a queue time."),
        queueShare: figure.describe("The part of those turns' wait that was queueing."),
      }),
      capacity: capacitySchema,
      replicasNeeded: figure.describe(
        "For `calls` concurrent calls. Null unless the data shows one replica's capacity.",
      ),
      bucketMs: z.number(),
      points: z.array(pointSchema),
      replicas: z
        .array(replicaSchema)
        .describe("The replicas of every pool, at their last sample in the range. At most 500."),
      silentPools: z.array(z.string()).describe("Configured engines that were not being sampled at the range's end."),
      emptyPools: z.array(z.string()).describe("Those that were scaled to zero then, which is not an outage."),
      noAudioTurns: z.number().describe("The turns whose caller waited and heard nothing."),
      sampledShare: sampledShareSchema,
      simulated: z.boolean().describe("Some engine's samples in the range are the simulator's."),
    }),
  },
  queueCause: {
    method: "GET",
    path: "/api/v1/queueing/cause",
    summary: "What engine metrics show about the turns that `why-slow` selects. Null if they show nothing.",
    input: filterQuery.safeExtend({
      budget: budgetParameter,
      selectedFrom: timeParameter.optional(),
      selectedTo: timeParameter.optional(),
      selectedMinMs: msParameter.optional(),
      selectedMaxMs: msParameter.optional(),
    }),
    reply: z.object({ verdict: verdictSchema.nullable() }),
  },
  enginesAt: {
    method: "GET",
    path: "/api/v1/queueing/moment",
    summary: "The engines that may have served a turn, each replica at its sample nearest to a moment.",
    input: z.object({
      at: timeParameter,
      service: z.string().default(""),
      model: oneOrMore(z.string()).default([]).describe("The models that the turn names."),
    }),
    reply: z.object({ servings: z.array(servingSchema), replicas: z.array(replicaSchema) }),
  },
} as const satisfies Record<string, Route>;
