import { z } from "zod";
import { SEVERITIES } from "../notify/notification";
import { CHANNEL_TYPES } from "../notify/settings";
import type { Route } from "./route";

const channelStatusSchema = z.object({
  name: z.string(),
  type: z.enum(CHANNEL_TYPES).nullable().describe("Null for one that an SLO names, and the configuration file lacks."),
  severity: z.enum(SEVERITIES).nullable().describe("The only severity that it receives; null for both."),
  health: z
    .enum(["ok", "failing", "untried"])
    .describe(
      "The result of the last attempt. Also failing while notifications are queued and no process is sending them.",
    ),
  lastDeliveredAt: z.string().nullable(),
  lastError: z
    .object({ at: z.string(), message: z.string() })
    .nullable()
    .describe("The newest failure, even if the channel has worked since."),
  undelivered: z.number().describe("Notifications that wait for their first or next attempt."),
  abandoned: z
    .number()
    .describe("Notifications that were permanently rejected, or ran out of retries, in the last 7 days."),
});
export type ChannelStatus = z.infer<typeof channelStatusSchema>;

export const CHANNEL_ROUTES = {
  channels: {
    method: "GET",
    path: "/api/v1/channels",
    summary: "The configured channels and the delivery status of each. Addresses and keys are never shown.",
    input: z.object({}),
    reply: z.object({ channels: z.array(channelStatusSchema) }),
  },
  testChannel: {
    method: "POST",
    path: "/api/v1/channels/:name/test",
    summary: "Sends a test notification and waits for the outcome. An alert that it opens is resolved at once.",
    input: z.object({ name: z.string().describe("The channel's name.") }),
    reply: z.object({
      delivered: z.boolean(),
      error: z.string().nullable().describe("What went wrong. Set together with `delivered` after a partial failure."),
    }),
  },
} as const satisfies Record<string, Route>;
