import { z } from "zod";
import { durationBetween } from "../duration";

const engineSchema = z.strictObject({
  name: z.string().min(1),
  url: z.string().optional().describe("Its Prometheus endpoint. Left out for an engine whose metrics are pushed."),
  interval: durationBetween("100ms", "5m").default("5s"),
  services: z.array(z.string()).default([]).describe("The services whose calls it serves."),
  models: z.array(z.string()).default([]).describe("The models that it serves, as the agents' spans name them."),
});

export type EngineSettings = z.infer<typeof engineSchema>;

export const ENGINE_SETTINGS = { engines: z.array(engineSchema).default([]) };
