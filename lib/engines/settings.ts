import { z } from "zod";
import { TOKEN_PATTERN } from "../access/token-format";
import { durationBetween, durationMs } from "../base/duration";

const URL_ADVICE = "use an http or https address, such as http://127.0.0.1:8000/metrics";

const engineSchema = z
  .strictObject({
    name: z.string().min(1),
    url: z
      .string()
      .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), URL_ADVICE)
      .optional()
      .describe("Its Prometheus endpoint. Left out for an engine whose metrics are pushed."),
    interval: durationBetween("100ms", "5m").default("5s"),
    timeout: durationBetween("100ms", "1m")
      .optional()
      .describe("How long a scrape may take. By default the interval, but from 2 to 10 seconds."),
    token: z
      .string()
      .trim()
      .regex(TOKEN_PATTERN, "use the token alone, with no spaces and without the word Bearer")
      .optional()
      .describe("Sent as a bearer token with each scrape."),
    discover: z
      .literal("dns")
      .optional()
      .describe("Scrape every address of the url's host name, each as a replica of this pool."),
    leaveWithin: durationBetween("100ms", "10m")
      .optional()
      .describe("A replica that leaves DNS this soon after its first failure was scaled down. By default 1m."),
    scalesToZero: z
      .boolean()
      .optional()
      .describe("Whenever DNS lists no replica and none answers, the pool was scaled to zero and is not down."),
    job: z
      .string()
      .min(1)
      .optional()
      .describe("The service.name of its pushed metrics, which is a Collector's job_name. By default its name."),
    services: z.array(z.string()).default([]).describe("The services whose calls it serves."),
    models: z.array(z.string()).default([]).describe("The models that it serves, as the agents' spans name them."),
  })
  .superRefine((engine, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if (engine.url !== undefined && engine.job !== undefined) refuse("job", "remove the url to take pushed metrics");
    if (engine.scalesToZero && !engine.discover) refuse("scalesToZero", "add discover: dns, or remove this");
    for (const key of ["timeout", "token", "discover"] as const) {
      if (engine.url === undefined && engine[key] !== undefined) refuse(key, "add the url to scrape, or remove this");
    }
  });

export type EngineSettings = z.infer<typeof engineSchema>;

export const jobOf = ({ job, name }: EngineSettings): string => job ?? name;

export const timeoutMsOf = ({ timeout, interval }: EngineSettings): number =>
  timeout === undefined ? Math.min(Math.max(durationMs(interval), 2000), 10_000) : durationMs(timeout);

export const leaveWithinMsOf = (engine: EngineSettings | undefined): number => durationMs(engine?.leaveWithin ?? "1m");

const enginesSchema = z.array(engineSchema).superRefine((engines, context) => {
  engines.forEach((engine, position) => {
    const before = engines.slice(0, position);
    if (before.some(({ name }) => name === engine.name)) {
      context.addIssue({ code: "custom", path: [position, "name"], message: "give each engine a name of its own" });
    } else if (!engine.url && before.some((other) => !other.url && jobOf(other) === jobOf(engine))) {
      context.addIssue({ code: "custom", path: [position], message: "give each pushed engine a job of its own" });
    }
  });
});

export const ENGINE_SETTINGS = { engines: enginesSchema.default([]) };
