import { withLinks } from "../reports/links";
import type { Notification } from "./notification";
import type { ReportNotice } from "./report-notice";
import { fit, MOST_FIGURES } from "./text";

/** The notification itself, with its text bounded: Standard Webhooks advises bodies under 20 kB. */
export function webhookBody(notification: Notification): Notification {
  const { summary, figures, cause } = notification;
  return {
    ...notification,
    summary: fit(summary, 2000),
    figures: figures
      .slice(0, MOST_FIGURES)
      .map(({ label, value }) => ({ label: fit(label, 200), value: fit(value, 300) })),
    cause: cause && {
      ...cause,
      text: fit(cause.text, 2000),
      dimension: cause.dimension && { name: fit(cause.dimension.name, 200), value: fit(cause.dimension.value, 1000) },
    },
  };
}

/** It has no incident and no severity, so that a receiver cannot take it for an alert. */
export const webhookReport = ({ id, event, name, at, report, publicUrl }: ReportNotice): object => ({
  id,
  event,
  name,
  at,
  report: withLinks(report, publicUrl),
});
