import { z } from "zod";
import { timeZoneParameter } from "../api/filter";
import type { Channel } from "../notify/settings";
import { sloSchema } from "../slo/slo";

export const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"] as const;

const HOUR = "use a whole hour from 0 to 23, such as 9";
const CHANNELS = "list at least one channel, such as [team]";

const scheduleSchema = z
  .strictObject({
    name: sloSchema.shape.name.describe("What has been sent is remembered under this name."),
    every: z.enum(["day", "week"], "use day or week"),
    timeZone: timeZoneParameter.describe("Where its days begin and end."),
    weekday: z
      .enum(WEEKDAYS, `use one of ${WEEKDAYS.join(", ")}`)
      .optional()
      .describe("When a weekly report is sent, on the seven days before. By default monday."),
    hour: z.int(HOUR).min(0, HOUR).max(23, HOUR).default(9).describe("The local hour at which it is sent."),
    filter: sloSchema.shape.filter,
    channels: z.array(z.string(), CHANNELS).min(1, CHANNELS).describe("Slack or webhook channels, by name."),
  })
  .refine(({ every, weekday }) => every === "week" || weekday === undefined, {
    path: ["weekday"],
    error: "a daily report has no weekday; remove it, or use every: week",
  });
export type Schedule = z.infer<typeof scheduleSchema>;

export const REPORT_SETTINGS = {
  reports: z.array(scheduleSchema).default([]).describe("Reports that are sent each day or week."),
};

/** Null if the channel may get reports, which must never page anyone. */
export function refuseReports({ name, type, severity }: Channel): string | null {
  if (type !== "slack" && type !== "webhook") return `"${name}" is of type ${type}; use a slack or webhook channel`;
  return severity === "page" ? `"${name}" takes only pages; use a channel without severity: page` : null;
}

/** For `superRefine` on the whole configuration. */
export function checkReports(
  { reports, channels }: { reports: readonly Schedule[]; channels: readonly Channel[] },
  context: z.RefinementCtx,
): void {
  for (const [position, report] of reports.entries()) {
    const refuse = (key: keyof Schedule, message: string | null): void => {
      if (message !== null) context.addIssue({ code: "custom", path: ["reports", position, key], message });
    };
    if (reports.findIndex(({ name }) => name === report.name) < position)
      refuse("name", "give each report a name of its own");
    for (const channel of channels)
      if (report.channels.includes(channel.name)) refuse("channels", refuseReports(channel));
  }
}
