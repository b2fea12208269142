import Link from "next/link";
import type { ReactNode } from "react";
import { countOf } from "../../lib/base/wording";
import type { Finding, Now } from "../../lib/overview/now";
import { useApi } from "../hooks/use-api";
import { dimensionsIn, useView, type View } from "../hooks/use-view";
import { selecting } from "../shell/selection";
import { Loaded } from "../ui/panel";
import { Verdict, type Headline } from "../ui/verdict";
import verdictStyles from "../ui/verdict.module.css";
import styles from "./overview.module.css";

const MOST_OTHERS = 3;
const STATES: Record<Now["state"], Omit<Headline, "sentence">> = {
  healthy: { tone: "good", label: "Healthy" },
  trouble: { tone: "bad", label: "Trouble" },
  unknown: { tone: "unknown", label: "Unknown" },
};
const ABOUT =
  "Judges each service by its last five minutes, whatever the range. Trouble is: 1% of turns unanswered, 5% with an error, a P95 over budget, a fifth of turns mistimed, or a silence in which seven calls would usually have come. Past 2% of utterances unmeasured, it is never healthy.";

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
    <Link key={label} href={href} prefetch={false}>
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
  return <Loaded query={{ data, error: null }}>{(verdict) => <NowVerdict {...verdict} />}</Loaded>;
}

function NowVerdict({ from, state, sentence, findings: [gravest, ...others] }: Now): ReactNode {
  const view = useView();
  const links = (
    <>
      {gravest && <Links finding={gravest} from={from} />}
      {state === "healthy" && (
        <Link href={view.link("/why/")} prefetch={false}>
          Why slow?
        </Link>
      )}
    </>
  );
  return (
    <Verdict name="Now" headline={{ ...STATES[state], sentence }} about={ABOUT} aside={links}>
      {others.length > 0 && (
        <ul className={`${verdictStyles.list} ${styles.others}`}>
          {others.slice(0, MOST_OTHERS).map((finding) => (
            <li key={`${finding.kind} ${finding.service}`} className={verdictStyles.line}>
              <p>{finding.text}</p>
              <Links finding={finding} from={from} />
            </li>
          ))}
          {others.length > MOST_OTHERS && (
            <li className="muted">
              And {countOf(others.length - MOST_OTHERS, "more finding")}. Pick a service to see its own.
            </li>
          )}
        </ul>
      )}
    </Verdict>
  );
}
