import { z } from "zod";
import { alertSchema, incidentSchema } from "../alerts/incident";
import { durationBetween } from "../base/duration";
import { TIME_RANGE } from "./filter";
import type { Route } from "./route";

const incidentId = z.object({ id: z.string().describe("The incident's id.") });

export const ALERT_ROUTES = {
  alerts: {
    method: "GET",
    path: "/api/v1/alerts",
    summary: "The current status of each SLO and rule. Goals never alert, and are left out.",
    input: z.object({}),
    reply: z.object({ alerts: z.array(alertSchema) }),
  },
  incidents: {
    method: "GET",
    path: "/api/v1/incidents",
    summary: "The incidents that were open at some time in the range, newest first.",
    input: z.object({
      slo: z.string().optional().describe("The name of an SLO or a rule."),
      ...TIME_RANGE,
      limit: z.coerce.number().int().min(1).max(1000).default(100),
    }),
    reply: z.object({ incidents: z.array(incidentSchema) }),
  },
  silenceIncident: {
    method: "PUT",
    path: "/api/v1/incidents/:id/silence",
    summary:
      "Silences the notifications of an open incident's SLO or rule for a time. Resolved notifications are still sent.",
    input: incidentId,
    body: z.strictObject({ duration: durationBetween("1s", "30d").describe("From now, such as 2h.") }),
    reply: incidentSchema,
  },
  unsilenceIncident: {
    method: "DELETE",
    path: "/api/v1/incidents/:id/silence",
    summary: "Ends a silence. Suppressed notifications are sent, if the incident is still open.",
    input: incidentId,
    reply: incidentSchema,
  },
  closeIncident: {
    method: "POST",
    path: "/api/v1/incidents/:id/close",
    summary: "Closes an incident that has no data at the next evaluation, for example after a service is retired.",
    input: incidentId,
    reply: incidentSchema,
  },
} as const satisfies Record<string, Route>;
