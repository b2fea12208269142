import { z } from "zod";

export const SEVERITIES = ["ticket", "page"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** What every channel is told. Its strings can hold text from spans, so each channel escapes them by its own rules. */
export const notificationSchema = z.object({
  id: z.string().describe("The same for each attempt to deliver it, also after a restart."),
  incidentId: z.string(),
  event: z
    .enum(["opened", "escalated", "updated", "resolved", "test"])
    .describe("`updated` reports a different cause."),
  slo: z.string().describe("The name of the SLO or the rule."),
  severity: z.enum(SEVERITIES),
  at: z.string(),
  openedAt: z.string(),
  summary: z.string().describe("What is wrong, in one sentence."),
  figures: z.array(z.object({ label: z.string(), value: z.string() })),
  cause: z
    .object({
      text: z.string(),
      stage: z.string().nullable(),
      dimension: z.object({ name: z.string(), value: z.string() }).nullable(),
    })
    .nullable(),
  dashboardUrl: z.string(),
  exampleUrls: z.array(z.string()).describe("Up to three turns."),
});
export type Notification = z.infer<typeof notificationSchema>;
