import { z } from "zod";
import { reportSchema } from "../reports/report";

/** A scheduled report in the outbox. */
export const reportNoticeSchema = z.object({
  id: z.string(),
  incidentId: z.string().describe("The outbox keeps order within this. A report has no incident, so it is its id."),
  event: z.literal("report"),
  name: z.string(),
  at: z.string(),
  publicUrl: z.string(),
  report: reportSchema,
});
export type ReportNotice = z.infer<typeof reportNoticeSchema>;
