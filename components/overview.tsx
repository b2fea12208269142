"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ReplyOf } from "../lib/api/routes";
import { PRESETS } from "../lib/figures/budget";
import { budgetLabel, countOf, verdict } from "../lib/wording";
import { BreakdownPanel } from "./breakdown-panel";
import { Connect, type Snippet } from "./connect";
import { NoMatches, PageHeading } from "./filters";
import { HeadlineTiles } from "./headline-tiles";
import { LatencyPanel } from "./latency-panel";
import { Loaded, Notice, Panel } from "./panel";
import { TurnTable } from "./turn-table";
import { OverlapsPanel, TurnTakingPanel } from "./turn-taking-panels";
import { useApi } from "./use-api";
import { useView } from "./use-view";

export function Overview({ snippets }: { snippets: Snippet[] }): ReactNode {
  const status = useApi("status");
  if (status.data?.lastTurnAt) return <Traffic />;
  return (
    <Loaded query={status}>
      {({ spansWithoutTurns }) => <Connect snippets={snippets} spansWithoutTurns={spansWithoutTurns} />}
    </Loaded>
  );
}

function Traffic(): ReactNode {
  const view = useView();
  const figures = useApi("breakdown", { ...view.filter, budget: view.budget });
  return (
    <>
      <PageHeading title="Overview" hasBudget />
      <Loaded query={figures}>{(data) => (data.summary.turns > 0 ? <Figures {...data} /> : <NoMatches />)}</Loaded>
    </>
  );
}

function Figures({ summary, breakdown, budgetsDiffer }: ReplyOf<"breakdown">): ReactNode {
  const view = useView();
  const slowest = useApi("turns", { ...view.filter, sort: "slowest", limit: 6 });
  const latest = useApi("turns", { ...view.filter, sort: "newest", limit: 6 });
  const warnings = useApi("warnings", view.filter).data?.warnings ?? [];
  const { budget, suggestedPreset } = breakdown;
  return (
    <>
      <div className="row spread">
        <p style={{ fontSize: 16 }}>{verdict(summary, breakdown)}</p>
        {suggestedPreset && (
          <button onClick={() => view.choose({ budget: suggestedPreset })}>
            Use the nearest budget: {budgetLabel(PRESETS[suggestedPreset])}
          </button>
        )}
      </div>
      {budgetsDiffer && (
        <p className="muted">
          These services have different budgets, so the default one is shown. Pick a service to see its own.
        </p>
      )}
      <HeadlineTiles summary={summary} breakdown={breakdown} />
      {warnings.length > 0 && (
        <Notice title="Some turns could not be read in full">
          {warnings.slice(0, 4).map(({ text, turns }) => (
            <li key={text}>
              {countOf(turns, "turn")}: {text}
            </li>
          ))}
        </Notice>
      )}
      <LatencyPanel budgetMs={budget.totalMs} />
      <BreakdownPanel summary={summary} breakdown={breakdown} />
      <div className="columns">
        <TurnTakingPanel turnTaking={summary.turnTaking} />
        <OverlapsPanel overlaps={summary.overlaps} />
      </div>
      <Panel title="Slowest turns" aside={<Link href={view.link("/turns/")}>See all</Link>}>
        <Loaded query={slowest}>{({ turns }) => <TurnTable turns={turns} budget={budget} />}</Loaded>
      </Panel>
      <Panel title="Latest turns">
        <Loaded query={latest}>{({ turns }) => <TurnTable turns={turns} budget={budget} />}</Loaded>
      </Panel>
    </>
  );
}
