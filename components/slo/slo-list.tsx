"use client";
import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import type { Alert } from "../../lib/alerts/incident";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import type { DefinedSlo } from "../../lib/slo/slo";
import * as words from "../../lib/slo/wording";
import { AlertBadge, Badge } from "../alerts/parts";
import { Meter } from "../budget/meter";
import { fetchApi, REFRESH_MS, useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Heading } from "../lists/columns";
import { selecting } from "../shell/selection";
import { Empty, Loaded, Panel, Scrolling } from "../ui/panel";
import { Verdict, type Headline } from "../ui/verdict";
import { SloEditor } from "./editor";
import styles from "./slo.module.css";
import { coveredOf, runOutOf } from "./standing";

type Report = UseQueryResult<ReplyOf<"slo">>;

function headlineOf(slos: DefinedSlo[], reports: Report[], broken: number): Headline {
  if (reports.some(({ isPending }) => isPending))
    return { tone: "unknown", label: "Loading", sentence: "Counting turns…" };
  // A goal is something to work towards, so missing one is no trouble.
  const judgesGoals = slos.every(({ goal }) => goal);
  const standings = reports
    .filter((_, at) => judgesGoals || !slos[at]?.goal)
    .map(({ data, error }) => (error ? null : data?.standing));
  const [met, missed] = [true, false].map((isMet) => standings.filter((one) => one?.isMet === isMet).length) as [
    number,
    number,
  ];
  const atRisk = standings.filter((one) => one?.runsOutAt).length;
  const incomplete = standings.filter((one) => one?.isMet === null && isIncomplete(one.coverage)).length;
  const unknown = standings.length - met - missed - incomplete;
  const clauses = [
    `${formatCount(met)} met${atRisk > 0 ? ` (${formatCount(atRisk)} running out of budget)` : ""}`,
    missed > 0 && `${formatCount(missed)} missed`,
    incomplete > 0 && `${formatCount(incomplete)} with too many unmeasured turns to tell`,
    unknown > 0 && `${formatCount(unknown)} with no data`,
  ].filter((clause) => clause !== false);
  const doubt = broken > 0 ? ` ${countOf(broken, "alert")} ${broken === 1 ? "is" : "are"} broken.` : "";
  const sentence = `Of ${countOf(standings.length, judgesGoals ? "goal" : "SLO")}: ${clauses.join(", ")}.${doubt}`;
  if (missed > 0) return { tone: "bad", label: "Missed", sentence };
  if (broken > 0) return { tone: "caution", label: "Broken", sentence };
  if (atRisk > 0) return { tone: "caution", label: "At risk", sentence };
  if (incomplete > 0) return { tone: "unknown", label: "Incomplete", sentence };
  return unknown > 0 ? { tone: "unknown", label: "No data", sentence } : { tone: "good", label: "Met", sentence };
}

function Figures({ report: { data, error } }: { report: Report }): ReactNode {
  if (error || !data || data.standing.budgetLeft === null)
    return (
      <td colSpan={4} className={error ? "bad" : "muted"}>
        {error?.message ?? (data ? words.describeStanding(data.standing, data.slo) : "Loading…")}
      </td>
    );
  const { slo, standing } = data;
  const { total, isMet, isPartial, burnRate, runsOutAt, coverage } = standing;
  const { budgetLeft } = data.standing;
  return (
    <>
      <td className="number">
        <strong className={isMet === false ? "bad" : undefined}>
          {words.formatAttainment(standing, slo.objective)}
        </strong>
        <small>
          {countOf(total, "turn")}
          {isPartial && `, only ${coveredOf(standing)}`}
        </small>
        {isIncomplete(coverage) && <small className="bad">{formatCount(coverage.unmeasured)} unmeasured</small>}
      </td>
      <td className={`number ${styles.meter}`}>
        <span className={isMet === false ? "bad" : undefined}>{words.formatBudgetLeft(budgetLeft)}</span>
        <Meter share={budgetLeft} colour="var(--accent)" />
      </td>
      <td className={`number ${(burnRate ?? 0) > 1 ? "bad" : ""}`}>
        {burnRate === null ? <i className="muted">no turns</i> : words.formatBurnRate(burnRate)}
        <small>in {words.theLast(standing.recent.spanMs)}</small>
      </td>
      <td className={runsOutAt ? "bad" : "muted"}>{runOutOf(standing) ?? "Unknown"}</td>
    </>
  );
}

function Row({ slo, report, alert }: { slo: DefinedSlo; report: Report; alert: Alert | undefined }): ReactNode {
  const view = useView();
  return (
    <tr>
      <th scope="row" className={styles.name}>
        <Link href={view.link("/slo/", { id: slo.name })} prefetch={false}>
          {slo.name}
        </Link>
        <small>
          {words.describeSlo(slo)} · {words.describeFilter(slo.filter)}
          {slo.origin === "file" && " · From the file"}
        </small>
        {alert?.problem && <small className="bad">{alert.problem}</small>}
      </th>
      <Figures report={report} />
      <td>
        {alert && !slo.goal ? (
          <AlertBadge alert={alert} />
        ) : (
          <Badge tone="unknown">{slo.goal ? "Goal" : "Unknown"}</Badge>
        )}
      </td>
    </tr>
  );
}

function Table({ slos }: { slos: DefinedSlo[] }): ReactNode {
  const query = useApi("alerts");
  const alerts = (query.error ? undefined : query.data)?.alerts.filter(({ kind }) => kind === "slo") ?? [];
  // One request each, so that a slow or failing one does not hide the rest.
  const reports = useQueries({
    queries: slos.map(({ name: id }) => ({
      queryKey: ["slo", { id }],
      queryFn: ({ signal }: { signal: AbortSignal }) => fetchApi("slo", { id }, { signal }),
      refetchInterval: REFRESH_MS.calm,
      staleTime: REFRESH_MS.calm,
      retry: false,
    })),
  });
  return (
    <>
      <Verdict name="Summary" headline={headlineOf(slos, reports, alerts.filter(({ problem }) => problem).length)} />
      <Panel title="Objectives" hint="Each over its own window, up to now. A goal is tracked, but never alerts.">
        <Scrolling label="SLOs">
          <table className={styles.list}>
            <thead>
              <tr>
                <Heading name="SLO" />
                <Heading
                  name="Attainment"
                  className="number"
                  about="The share of counted turns that were good, never rounded up."
                />
                <Heading
                  name="Budget left"
                  className="number"
                  about="What is left of the bad turns that the objective allows. Below 0, it is overspent."
                />
                <Heading
                  name="Burn rate"
                  className="number"
                  about="The recent share of bad turns, over the share that is allowed."
                />
                <Heading
                  name="Runs out"
                  about="When the objective would be missed if turns went on as they have lately."
                />
                <Heading name="Alert" />
              </tr>
            </thead>
            <tbody>
              {slos.map((slo, at) => {
                const [report, alert] = [reports[at], alerts.find((each) => each.slo === slo.name)];
                return report && <Row key={slo.name} {...{ slo, report, alert }} />;
              })}
            </tbody>
          </table>
        </Scrolling>
      </Panel>
    </>
  );
}

export function SloList(): ReactNode {
  const [view, router] = [useView(), useRouter()];
  const query = useApi("slos", {}, { refresh: "calm" });
  const close = (saved: string | null): void =>
    saved === null
      ? view.choose({ _new: null, _copy: null, ...selecting({}) })
      : router.push(view.link("/slo/", { id: saved }));
  if (view.get("_new") && query.data)
    return <SloEditor start={query.data.slos.find(({ name }) => name === view.get("_copy"))} isNew onClose={close} />;
  const create = (label: string): ReactNode => (
    <button className={`primary ${styles.action}`} onClick={() => view.choose({ _new: 1 })}>
      {label}
    </button>
  );
  return (
    <>
      <div className="row spread">
        <h1>SLOs</h1>
        {Boolean(query.data?.slos.length) && create("New SLO")}
      </div>
      <Loaded query={query}>
        {({ slos }) =>
          slos.length > 0 ? (
            <Table slos={slos} />
          ) : (
            <Panel title="There is no SLO yet">
              <Empty>
                <p>
                  An SLO is a promise such as “99% of turns answered within 800 ms”. Turnscope tracks it, and tells
                  whoever is on call when it is at risk, and why.
                </p>
                {create("New SLO")}
              </Empty>
            </Panel>
          )
        }
      </Loaded>
    </>
  );
}
