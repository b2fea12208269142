import type { ReactNode } from "react";
import { countOf } from "../../lib/base/wording";
import type { Finding, Now } from "../../lib/overview/now";
import { AlertName, SeverityBadge } from "../alerts/parts";
import { selecting } from "../charts/selection";
import { useApi } from "../hooks/use-api";
import { dimensionsIn, useView, type View } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Loaded } from "../ui/panel";
import { Verdict, type Headline } from "../ui/verdict";
import styles from "../ui/verdict.module.css";

const MOST_OTHERS = 2;
const STATES: Record<Now["state"], Omit<Headline, "sentence">> = {
  healthy: { tone: "good", label: "Healthy now" },
  trouble: { tone: "bad", label: "Trouble" },
  unknown: { tone: "unknown", label: "Unknown" },
};
const ABOUT =
  "Each service's last five minutes, whatever the range. Trouble is: 1% of turns unanswered, 5% with an error, a P95 over budget (with no budget set, far over its usual), a fifth of turns mistimed, or a silence in which seven calls would usually have come. Past 2% of utterances unmeasured, it is never healthy.";

/** Where to go next. The page's range may lie in the past, while a finding is about now. */
function linksOf(
  { kind, service, budgetMs, isQueueing }: Finding,
  from: string,
  view: View,
): [label: string, href: string][] {
  const present = { service, from: null, to: null };
  const why = (minLatencyMs?: number): [string, string] => [
    "Why slow?",
    view.link("/why/", { ...present, ...selecting({ fromMs: Date.parse(from), minLatencyMs }) }),
  ];
  const turns = (condition = {}): [string, string] => [
    "See the turns",
    view.link("/turns/", { ...present, from, ...condition }),
  ];
  const queue: [string, string] = ["GPU queueing", view.link("/gpu/", { ...present, range: "15m" })];
  switch (kind) {
    case "slow":
      return [why(budgetMs + 1), ...(isQueueing ? [queue] : []), turns({ minLatencyMs: budgetMs + 1 })];
    case "outage":
      return [why(), turns({ noAudio: true })];
    case "unanswered":
      return [why(), turns({ outcome: "unanswered" })];
    case "failing":
    case "errors":
      return [why(), turns({ failed: true })];
    case "turn_taking":
      return [["Turn-taking", view.link("/turn-taking/", { ...present, from })]];
    case "stopped":
      return [["Sources", view.link("/sources/", present)]];
    case "unmeasured":
      return [turns({ initiator: "user" }), ["Sources", view.link("/sources/", present)]];
  }
}

function Links({ finding, from }: { finding: Finding; from: string }): ReactNode {
  return linksOf(finding, from, useView()).map(([label, href]) => (
    <Link key={label} href={href}>
      {label}
    </Link>
  ));
}

export function NowBanner(): ReactNode {
  const view = useView();
  const now = useApi("now", { ...dimensionsIn(view), budget: view.budget });
  // An old verdict must not stay on a wall that has lost its server.
  const data: Now | undefined = now.error
    ? { from: "", state: "unknown", sentence: "What is happening now could not be fetched.", findings: [] }
    : now.data;
  return (
    <Loaded query={{ data, error: null, isPlaceholderData: now.isPlaceholderData }}>
      {(verdict) => <NowVerdict {...verdict} />}
    </Loaded>
  );
}

function NowVerdict({ from, state, sentence, findings: [gravest, ...others] }: Now): ReactNode {
  const view = useView();
  const alerts = useApi("alerts");
  // These show whatever the range and filters are.
  const firing = (alerts.error ? [] : (alerts.data?.alerts ?? []))
    .filter((alert) => alert.state === "firing")
    .toSorted((one, other) => Number(other.severity === "page") - Number(one.severity === "page"));
  const headline: Headline =
    firing.length > 0 && !gravest
      ? { tone: firing[0]?.severity === "page" ? "bad" : "caution", label: "Alerting", sentence }
      : { ...STATES[state], sentence };
  const hidden = Math.max(firing.length - MOST_OTHERS, 0) + Math.max(others.length - MOST_OTHERS, 0);
  return (
    <Verdict name="Now" headline={headline} about={ABOUT} aside={gravest && <Links finding={gravest} from={from} />}>
      {firing.length + others.length > 0 && (
        <ul className={styles.list}>
          {firing.slice(0, MOST_OTHERS).map((alert) => (
            <li key={`${alert.kind} ${alert.slo}`} className={styles.line}>
              <p>
                {alert.severity && <SeverityBadge severity={alert.severity} />}{" "}
                <AlertName slo={alert.slo} kind={alert.kind} /> is firing{alert.silencedUntil && ", silenced"}.{" "}
                {alert.cause?.text ?? alert.summary}
              </p>
              <Link href={view.link("/alerts/")}>See the alerts</Link>
            </li>
          ))}
          {others.slice(0, MOST_OTHERS).map((finding) => (
            <li key={`${finding.kind} ${finding.service}`} className={styles.line}>
              <p>{finding.text}</p>
              <Links finding={finding} from={from} />
            </li>
          ))}
          {hidden > 0 && (
            <li className="muted">And {countOf(hidden, "more problem")}. Pick a service to see its own.</li>
          )}
        </ul>
      )}
    </Verdict>
  );
}
