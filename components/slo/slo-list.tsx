"use client";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { countOf, formatCount } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import { ratio } from "../../lib/overview/summary";
import type { DefinedSlo } from "../../lib/slo/slo";
import type { Standing } from "../../lib/slo/standing";
import * as words from "../../lib/slo/wording";
import { useIsAdmin } from "../access/session";
import { AlertBadge } from "../alerts/parts";
import { Sparkline } from "../charts/chart";
import { clearing } from "../charts/selection";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { Empty, Loaded, Panel } from "../ui/panel";
import { Across, Detail, Table } from "../ui/table";
import { Badge, Verdict, type Headline } from "../ui/verdict";
import { SloEditor } from "./editor";
import styles from "./slo.module.css";
import { useSloRows, type SloRow } from "./slo-rows";
import { coveredOf, runOutOf } from "./standing";

function headlineOf(rows: SloRow[]): Headline {
  const [slos, reports] = [rows.map(({ slo }) => slo), rows.map(({ report }) => report)];
  const broken = rows.filter(({ alert }) => alert?.problem).length;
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
  const goals =
    slos.length > standings.length ? ` Not counted: ${countOf(slos.length - standings.length, "goal")}.` : "";
  const sentence = `Of ${countOf(standings.length, judgesGoals ? "goal" : "SLO")}: ${clauses.join(", ")}.${doubt}${goals}`;
  if (missed > 0) return { tone: "bad", label: "Missed", sentence };
  if (broken > 0) return { tone: "caution", label: "Broken", sentence };
  if (atRisk > 0) return { tone: "caution", label: "At risk", sentence };
  if (incomplete > 0) return { tone: "unknown", label: "Incomplete", sentence };
  return unknown > 0 ? { tone: "unknown", label: "No data", sentence } : { tone: "good", label: "Met", sentence };
}

/** A cell of a row whose figures are known. The first of a row without them says why. */
const ifKnown =
  (cell: (standing: Standing & { budgetLeft: number }, slo: DefinedSlo) => ReactNode) =>
  ({ slo, report: { data, error } }: SloRow): ReactNode | Across => {
    const budgetLeft = error ? null : (data?.standing.budgetLeft ?? null);
    if (data && budgetLeft !== null) return cell({ ...data.standing, budgetLeft }, slo);
    const why = error?.message ?? (data ? words.describeStanding(data.standing, data.slo) : "Loading…");
    return new Across(5, <span className={error ? "bad" : "muted"}>{why}</span>);
  };

function Objectives({ slos }: { slos: DefinedSlo[] }): ReactNode {
  const [view, rows] = [useView(), useSloRows(slos)];
  return (
    <>
      <Verdict name="Summary" headline={headlineOf(rows)} />
      <Panel title="Objectives" about="Each over its own window, up to now. A goal is tracked, but never alerts.">
        <Table
          label="SLOs"
          rows={rows}
          keyOf={({ slo }) => slo.name}
          folds
          columns={[
            {
              title: "SLO",
              kind: "prose",
              cell: ({ slo, alert }) => (
                <>
                  <Link href={view.link("/slo/", { id: slo.name })}>
                    <strong>{slo.name}</strong>
                  </Link>
                  <Detail>
                    {words.describeSlo(slo)} · {words.describeFilter(slo.filter)}
                    {slo.origin === "file" && " · In the configuration file"}
                  </Detail>
                  {alert?.problem && <small className="bad">{alert.problem}</small>}
                </>
              ),
            },
            {
              title: "Alert",
              cell: ({ slo, alert }) =>
                alert && !slo.goal ? (
                  <AlertBadge alert={alert} />
                ) : (
                  <Badge tone="unknown">{slo.goal ? "Goal" : "Unknown"}</Badge>
                ),
            },
            {
              title: "Attainment",
              kind: "number",
              about: "The share of eligible turns that were good, never rounded up.",
              cell: ifKnown((standing, { objective }) => (
                <>
                  <strong className={standing.isMet === false ? "bad" : undefined}>
                    {words.formatAttainment(standing, objective)}
                  </strong>
                  <Detail>
                    {countOf(standing.total, "turn")}
                    {standing.isPartial && `, only ${coveredOf(standing)}`}
                  </Detail>
                  {isIncomplete(standing.coverage) && (
                    <small className="bad">{formatCount(standing.coverage.unmeasured)} unmeasured</small>
                  )}
                </>
              )),
            },
            {
              title: "Budget left",
              kind: "number",
              about:
                "What is left of the error budget: the bad turns that the objective allows. Below 0, it is overspent.",
              cell: ifKnown(({ budgetLeft, isMet }) => (
                <>
                  <span className={isMet === false ? "bad" : undefined}>{words.formatBudgetLeft(budgetLeft)}</span>
                  <Meter bars={[[budgetLeft, "var(--good)"]]} />
                </>
              )),
            },
            {
              title: "Burn rate",
              kind: "number",
              about: "The recent share of bad turns, divided by the share that is allowed.",
              cell: ifKnown(({ burnRate, recent }) => (
                <>
                  <span className={(burnRate ?? 0) > 1 ? "bad" : undefined}>
                    {burnRate === null ? "no turns" : words.formatBurnRate(burnRate)}
                  </span>
                  <Detail>in {words.theLast(recent.spanMs)}</Detail>
                </>
              )),
            },
            {
              title: "Runs out",
              about: "When the objective would be missed if turns went on as they have lately.",
              cell: ifKnown((standing) => (
                <span className={standing.runsOutAt ? "bad" : "muted"}>{runOutOf(standing) ?? "Unknown"}</span>
              )),
            },
            {
              title: "Bad turns",
              about: "The share of bad turns over the part of the window that has data.",
              cell: ({ report: { data } }) => {
                const shares = data?.points.map(({ bad, total }) => ratio(bad, total)) ?? [];
                return (
                  <div className={styles.trend}>
                    <Sparkline colour="var(--p95)" values={shares} />
                  </div>
                );
              },
            },
          ]}
        />
      </Panel>
    </>
  );
}

export function SloList(): ReactNode {
  const [view, router, isAdmin] = [useView(), useRouter(), useIsAdmin()];
  const query = useApi("slos", {}, { refresh: "calm" });
  const close = (saved: string | null): void =>
    saved === null
      ? view.choose({ _new: null, _copy: null, ...clearing(view) })
      : router.push(view.link("/slo/", { id: saved }));
  if (isAdmin && view.get("_new") && query.data)
    return <SloEditor start={query.data.slos.find(({ name }) => name === view.get("_copy"))} isNew onClose={close} />;
  const create = isAdmin && (
    <button className="primary" onClick={() => view.choose({ _new: 1 })}>
      New SLO
    </button>
  );
  return (
    <>
      <div className="row spread">
        <h1>SLOs</h1>
        {Boolean(query.data?.slos.length) && create}
      </div>
      <Loaded query={query}>
        {({ slos }) =>
          slos.length > 0 ? (
            <Objectives slos={slos} />
          ) : (
            <Panel title="There is no SLO yet">
              <Empty>
                <p>
                  An SLO is a promise such as “99% of turns answered within 800 ms”. Turnscope tracks it, and tells
                  whoever is on call when it is at risk, and why.
                </p>
                {create}
              </Empty>
            </Panel>
          )
        }
      </Loaded>
    </>
  );
}
