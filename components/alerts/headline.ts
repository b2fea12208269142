import type { Alert } from "../../lib/alerts/incident";
import { countOf, formatCount } from "../../lib/base/wording";
import type { Headline } from "../ui/verdict";

/** An alert that has a problem says nothing about health, whatever its last state was. */
export const isBroken = ({ state, problem }: Alert): boolean => problem !== null && state !== "firing";
export const isBlind = (alert: Alert): boolean => alert.state === "no_data" || isBroken(alert);

export const UNREACHABLE: Headline = {
  tone: "unknown",
  label: "Unknown",
  sentence: "The alerts could not be fetched.",
};

export function headlineOf(alerts: readonly Alert[]): Headline {
  if (alerts.length === 0)
    return {
      tone: "unknown",
      label: "No alerts",
      sentence: "No SLO or rule is set to alert, so nobody would be told of trouble.",
    };
  const firing = alerts.filter(({ state }) => state === "firing").length;
  const pending = alerts.filter((alert) => alert.state === "pending" && !isBlind(alert)).length;
  const broken = alerts.filter(isBroken).length;
  const blind = alerts.filter((alert) => isBlind(alert) && !isBroken(alert)).length;
  const clauses = (
    [
      [firing, "is firing", "are firing"],
      [pending, "is pending", "are pending"],
      [broken, "is broken", "are broken"],
      [blind, "has no data", "have no data"],
    ] as const
  ).flatMap(([count, one, many]) => (count > 0 ? [`${formatCount(count)} ${count === 1 ? one : many}`] : []));
  const all = countOf(alerts.length, "alert");
  if (clauses.length === 0) return { tone: "good", label: "None firing", sentence: `Of ${all}, none is firing.` };
  const sentence = `Of ${all}, ${new Intl.ListFormat("en-GB").format(clauses)}.`;
  if (firing > 0) return { tone: "bad", label: "Firing", sentence };
  if (broken > 0) return { tone: "bad", label: "Broken", sentence };
  return pending > 0
    ? { tone: "caution", label: "Pending", sentence }
    : { tone: "unknown", label: "No data", sentence };
}
