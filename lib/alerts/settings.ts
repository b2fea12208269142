import { z } from "zod";
import { durationBetween, durationMs } from "../base/duration";
import type { Slo } from "../slo/slo";
import { isKnownDimension, unknownDimensionAdvice } from "../turns/dimension-names";
import { ruleSchema } from "./rules";

// The address is a secret, so the message must not repeat it.
const ADDRESS = "use a whole http or https address, without a user name or password";

function isPlainAddress(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password } = new URL(text);
  return /^https?:$/.test(protocol) && username + password === "";
}

const heartbeatSchema = z.strictObject({
  url: z.string(ADDRESS).trim().refine(isPlainAddress, ADDRESS),
  interval: durationBetween("100ms", "1h")
    .optional()
    .describe("The minimum time between two heartbeats. By default, none."),
});
export type HeartbeatSettings = z.infer<typeof heartbeatSchema>;

const alertingSchema = z.strictObject({
  interval: durationBetween("100ms", "5m").default("15s").describe("How often alerts are evaluated."),
  minTurns: z
    .int("use a whole number of turns, such as 10")
    .min(1)
    .default(10)
    .describe("An alert needs this many turns in its window. A burn rate also needs half as many bad ones."),
  resolveAfter: durationBetween("0s", "1d")
    .optional()
    .describe("How long the condition must stay clear before an incident resolves. By default 20 intervals."),
  outages: z.boolean("use true or false").default(true).describe("Page for an SLO when its service stops answering."),
  outageAfter: durationBetween("1s", "1h")
    .default("80s")
    .describe("How long without an answer to any caller before it pages."),
  rules: z.array(ruleSchema).default([]).describe("Alert rules that are not tied to an SLO."),
  heartbeat: heartbeatSchema.optional().describe("Fetched after each evaluation that worked: a dead man's switch."),
});
export type Alerting = z.infer<typeof alertingSchema>;

export const ALERT_SETTINGS = { alerting: alertingSchema.prefault({}) };

export const resolveAfterMs = ({ interval, resolveAfter }: Alerting): number =>
  resolveAfter === undefined ? 20 * durationMs(interval) : durationMs(resolveAfter);

interface Named {
  dimensions: Record<string, string>;
  slos: readonly Slo[];
  alerting: Alerting;
  reports: readonly Pick<Slo, "channels" | "filter">[];
  channels: readonly { name: string }[];
  engines: readonly { name: string }[];
}

/** For `superRefine` on the whole configuration. A mistyped name would otherwise be an alert that nobody gets. */
export function checkAlertNames(
  { dimensions, slos, alerting, reports, channels, engines }: Named,
  context: z.RefinementCtx,
): void {
  const refuse = (path: (string | number)[], message: string): void =>
    context.addIssue({ code: "custom", path, message });
  const check = (path: (string | number)[], name: string, noun: string, known: Named["channels"]): void => {
    const names = known.map((one) => one.name);
    const choice = names.length > 0 ? `use ${names.join(", ")}, or ` : "";
    if (!names.includes(name)) refuse(path, `there is no ${noun} "${name}"; ${choice}add it under ${noun}s`);
  };
  const checkFilter = (path: (string | number)[], filter: Slo["filter"]): void => {
    for (const name of Object.keys(filter))
      if (!isKnownDimension(name, dimensions))
        refuse([...path, "filter", name], unknownDimensionAdvice(name, Object.keys(dimensions)));
  };
  for (const [position, slo] of slos.entries()) {
    for (const name of slo.channels) check(["slos", position, "channels"], name, "channel", channels);
    checkFilter(["slos", position], slo.filter);
  }
  for (const [position, report] of reports.entries()) {
    for (const name of report.channels) check(["reports", position, "channels"], name, "channel", channels);
    checkFilter(["reports", position], report.filter);
  }
  for (const [position, rule] of alerting.rules.entries()) {
    const path = ["alerting", "rules", position];
    for (const name of rule.channels) check([...path, "channels"], name, "channel", channels);
    if ("filter" in rule) checkFilter(path, rule.filter);
    if ("engine" in rule && rule.engine !== undefined) check([...path, "engine"], rule.engine, "engine", engines);
    if ([...slos, ...alerting.rules.slice(0, position)].some(({ name }) => name === rule.name))
      refuse([...path, "name"], `an SLO or an earlier rule is also called "${rule.name}"; give each its own name`);
  }
}
