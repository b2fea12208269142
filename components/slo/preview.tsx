import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { burnRateOf } from "../../lib/alerts/burn-windows";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import { formatSpan } from "../../lib/overview/now";
import { proposeObjective } from "../../lib/slo/proposal";
import type { Measure } from "../../lib/slo/slo";
import * as words from "../../lib/slo/wording";
import { SeverityBadge } from "../alerts/parts";
import { fetchApi, REFRESH_MS } from "../hooks/use-api";
import { useSettled } from "../hooks/use-settled";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Loaded, Panel } from "../ui/panel";
import { Table } from "../ui/table";
import { formatMoment, timeOf } from "../ui/time";
import { Verdict } from "../ui/verdict";
import { BadShareChart, Stretch } from "./charts";
import type { Draft } from "./draft";
import { linkWithin } from "./links";
import styles from "./slo.module.css";
import { Caveats, headlineOf } from "./standing";

const MOST_INCIDENTS = 6;

/** Each reply comes with the SLO that it is about, since the fields may have moved on. */
function useTrial<Name extends "previewSlo" | "proposeThreshold">(
  name: Name,
  measure: Measure,
): UseQueryResult<ReplyOf<Name> & { slo: Measure }> & { isBehind: boolean } {
  const typed = JSON.stringify(measure);
  const settled = useSettled(typed);
  const query = useQuery({
    queryKey: [name, settled],
    async queryFn({ signal }) {
      const slo = JSON.parse(settled) as Measure;
      return Object.assign({ slo }, await fetchApi(name, {}, { signal, body: slo }));
    },
    // Each reads the whole window, and neither a save nor a return to the tab changes the past.
    staleTime: "static",
    gcTime: REFRESH_MS.calm,
    placeholderData: keepPreviousData,
    retry: false,
  });
  return { ...query, isBehind: query.isPlaceholderData || settled !== typed };
}

type Trial = ReplyOf<"previewSlo"> & { slo: Measure };

interface Props {
  measure: Measure;
  isGoal: boolean;
  onChange: (change: Partial<Draft>) => void;
}

function Suggestion({
  action,
  onClick,
  children,
}: {
  action: string;
  onClick: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <li>
      <p>{children}</p>
      <button type="button" onClick={onClick}>
        {action}
      </button>
    </li>
  );
}

function ThresholdSuggestion({
  measure,
  thresholdMs,
  onChange,
}: Omit<Props, "isGoal"> & { thresholdMs: number }): ReactNode {
  // It does not depend on the threshold, so typing one asks for nothing.
  const indicator = { ...measure.indicator, thresholdMs: 0 } as Measure["indicator"];
  const { data, error, isBehind } = useTrial("proposeThreshold", { ...measure, indicator });
  if (error) return <li className="bad">No threshold could be proposed: {error.message}</li>;
  if (!data || isBehind) return <li className="muted">Looking for a threshold…</li>;
  const { proposal } = data;
  if (!proposal)
    return (
      <li>No threshold would have met {words.formatObjective(measure.objective)}: too many turns got no answer.</li>
    );
  const left = words.formatBudgetLeft(1 - (burnRateOf(proposal, measure.objective) ?? 0));
  const text = `History suggests ${formatMs(proposal.thresholdMs)}: ${words.formatAttainment(proposal, measure.objective)} of turns were within it, which leaves ${left} of the budget.`;
  if (proposal.thresholdMs === thresholdMs) return <li>{text}</li>;
  return (
    <Suggestion
      action={`Use ${formatMs(proposal.thresholdMs)}`}
      onClick={() => onChange({ threshold: String(proposal.thresholdMs) })}
    >
      {text}
    </Suggestion>
  );
}

function Suggestions({ trial: { slo, standing }, measure, isGoal, onChange }: Props & { trial: Trial }): ReactNode {
  const { indicator } = measure;
  const isTimed = "thresholdMs" in indicator;
  const objective = standing.isMet !== false && isTimed ? null : proposeObjective(standing);
  return (
    <ul aria-label="Suggestions" className={styles.suggestions}>
      {isTimed && <ThresholdSuggestion {...{ measure, onChange }} thresholdMs={indicator.thresholdMs} />}
      {objective !== null && objective !== slo.objective && (
        <Suggestion
          action={`Use ${words.formatObjective(objective)}`}
          onClick={() => onChange({ percent: String(words.percentOf(objective)) })}
        >
          {isTimed ? "At the threshold as it is, history" : "History"} suggests {words.formatObjective(objective)},
          which leaves {words.formatBudgetLeft(1 - (burnRateOf(standing, objective) ?? 0))} of the budget.
        </Suggestion>
      )}
      {standing.isMet === false && !isGoal && (
        <Suggestion action="Make it a goal" onClick={() => onChange({ goal: true })}>
          To work towards it without waking anyone, track it as a goal.
        </Suggestion>
      )}
    </ul>
  );
}

function Pages({ trial, isGoal }: { trial: Trial; isGoal: boolean }): ReactNode {
  const view = useView();
  const { slo, incidents, replayedFrom, standing } = trial;
  if (replayedFrom === null) return null;
  const pages = incidents.filter(({ severity }) => severity === "page").length;
  const paged = pages === 0 ? "never have paged" : `have paged ${pages === 1 ? "once" : countOf(pages, "time")}`;
  const tickets = incidents.length === pages ? "no ticket" : countOf(incidents.length - pages, "ticket");
  return (
    <div role="group" aria-label="Would-be alerts" className="stack tight">
      <p>
        {isGoal && "A goal never alerts. Were it not one: "}
        <strong>
          It would {paged}, and opened {tickets}
        </strong>
        , going by its burn rates since {formatMoment(replayedFrom, view.timeZone)}.
        {incidents.at(-1)?.resolvedAt === null && !isGoal && <span className="bad"> It would be firing now.</span>}
      </p>
      {incidents.length > 0 && !isGoal && (
        <>
          <Table
            label="When it would have alerted"
            rows={incidents.toReversed().slice(0, MOST_INCIDENTS)}
            columns={[
              {
                title: "When",
                cell({ openedAt, escalatedAt, resolvedAt, burn }) {
                  const atMs = Date.parse(escalatedAt ?? openedAt);
                  const range = { from: timeOf(atMs - burn.longMs), to: resolvedAt ?? standing.to };
                  // In a tab of its own, or what has been typed would be lost.
                  return (
                    <Link href={linkWithin(view, "/", slo, range)} target="_blank">
                      {formatMoment(atMs, view.timeZone)}
                    </Link>
                  );
                },
              },
              { title: "Severity", cell: ({ severity }) => <SeverityBadge severity={severity} /> },
              {
                title: "Lasted",
                cell: ({ openedAt, escalatedAt, resolvedAt }) =>
                  resolvedAt ? formatSpan(Date.parse(resolvedAt) - Date.parse(escalatedAt ?? openedAt)) : "still open",
              },
              {
                title: "Bad turns",
                kind: "number",
                cell: ({ burn: { long, longMs } }) =>
                  `${formatCount(long.bad)} of ${formatCount(long.total)} in ${words.formatLength(longMs)}`,
              },
            ]}
          />
          {incidents.length > MOST_INCIDENTS && (
            <p className="small">And {formatCount(incidents.length - MOST_INCIDENTS)} before those.</p>
          )}
        </>
      )}
    </div>
  );
}

export function Preview(props: Props): ReactNode {
  const query = useTrial("previewSlo", props.measure);
  const body = (trial: Trial): ReactNode => (
    <>
      <Verdict name="Past status" headline={headlineOf(trial, true)} />
      <Caveats {...trial} />
      {trial.standing.total > 0 && (
        <>
          <Suggestions {...props} trial={trial} />
          <BadShareChart slo={trial.slo} report={trial} />
          <Stretch slo={trial.slo} />
        </>
      )}
      <Pages trial={trial} isGoal={props.isGoal} />
    </>
  );
  return (
    <Panel
      title="How it would have done"
      aside={<span className="small">{words.describeSlo(query.data?.slo ?? props.measure)}.</span>}
    >
      <Loaded query={{ ...query, isPlaceholderData: query.isBehind }}>{body}</Loaded>
    </Panel>
  );
}
