// No message here may repeat a value: addresses, keys and headers are all secrets.
import { z } from "zod";
import { durationBetween } from "../base/duration";
import { SEVERITIES } from "./notification";

export const CHANNEL_TYPES = ["webhook", "slack", "pagerduty", "alertmanager"] as const;
export const SECRET_PREFIX = "whsec_";

function isHttpAddress(text: string): boolean {
  try {
    const { protocol, username, password } = new URL(text);
    // A stray % in a password would otherwise fail each request.
    decodeURIComponent(username + password);
    return /^https?:$/.test(protocol);
  } catch {
    return false;
  }
}

const ADDRESS = "use a whole address that starts with http:// or https://";
const address = z.string(ADDRESS).trim().refine(isHttpAddress, ADDRESS);

const headers = z
  .record(
    z.string().regex(/^[\w-]+$/, "use only letters, digits, '-' and '_' in a header's name"),
    z
      .string("put the header's value in quotes")
      .trim()
      .regex(/^[ -~]+$/, "use one line of ASCII text"),
  )
  .optional()
  .describe("Additional request headers, such as Authorization.");

const common = {
  name: z
    .string("give the channel a name")
    .min(1, "give the channel a name")
    .max(100, "use at most 100 characters")
    .regex(/[^.]/, "use more than dots"),
  severity: z
    .enum(SEVERITIES, "use page or ticket, or leave it out for both")
    .optional()
    .describe(
      "Send only this severity. The channel still gets the resolved notification for any incident that it was notified of.",
    ),
};

const isSigningSecret = (secret: string): boolean =>
  !secret.startsWith(SECRET_PREFIX) || z.base64().min(1).safeParse(secret.slice(SECRET_PREFIX.length)).success;

const SECRET = `use ${SECRET_PREFIX} and then the output of: openssl rand -base64 32`;
const ROUTING_KEY = "use the 32-character integration key of an Events API v2 integration";
const OWN_LABELS = ["alertname", "severity", "slo", "incident"];

const channelSchema = z.discriminatedUnion(
  "type",
  [
    z.strictObject({
      ...common,
      type: z.literal("webhook"),
      url: address,
      secret: z
        .string(SECRET)
        .trim()
        .min(1, SECRET)
        .refine(isSigningSecret, SECRET)
        .optional()
        .describe("Signs each request to the Standard Webhooks scheme."),
      headers,
    }),
    z.strictObject({ ...common, type: z.literal("slack"), url: address.describe("An incoming webhook's address.") }),
    z.strictObject({
      ...common,
      type: z.literal("pagerduty"),
      routingKey: z.string(ROUTING_KEY).trim().regex(/^\S+$/, ROUTING_KEY),
      url: address.default("https://events.pagerduty.com/v2/enqueue"),
    }),
    z.strictObject({
      ...common,
      type: z.literal("alertmanager"),
      url: z
        .union([address, z.array(address).min(1, ADDRESS)], `${ADDRESS}, or a list of them`)
        .describe("Alertmanager's address, or a list with each replica's."),
      labels: z
        .record(
          z
            .string()
            .regex(/^[A-Za-z_]\w*$/, "use only letters, digits and '_' in a label's name")
            .refine((name) => !OWN_LABELS.includes(name), `Turnscope sets ${OWN_LABELS.join(", ")} itself`),
          z.string("put the label's value in quotes").min(1, "give the label a value"),
        )
        .optional()
        .describe("Additional labels to route by."),
      resendInterval: durationBetween("1s", "4m").default("30s"),
      headers,
    }),
  ],
  `give each channel a type: ${CHANNEL_TYPES.join(", ")}`,
);

export type Channel = z.infer<typeof channelSchema>;
export type ChannelOf<Type extends Channel["type"]> = Extract<Channel, { type: Type }>;

export const CHANNEL_SETTINGS = {
  channels: z
    .array(channelSchema)
    .superRefine((channels, context) => {
      for (const [position, { name }] of channels.entries()) {
        if (channels.findIndex((other) => other.name === name) < position)
          context.addIssue({ code: "custom", path: [position, "name"], message: "another channel has this name" });
      }
    })
    .default([])
    .describe("Where notifications go."),
};
