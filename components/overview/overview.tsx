"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import { AlertsBanner } from "../alerts/banner";
import { NearestBudget } from "../budget/nearest-budget";
import { ServicesTable } from "../budget/services-table";
import { LatencyPanel } from "../charts/latency-panel";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { InstrumentationNote } from "../ui/instrumentation-note";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Notice, Panel } from "../ui/panel";
import { Connect, type Snippet } from "./connect";
import { CoverageNotice } from "./coverage-notice";
import { HeadlineTiles } from "./headline-tiles";
import { NowBanner } from "./now-banner";
import { TrafficPanels } from "./traffic-panels";

export function Overview({ snippets }: { snippets: Snippet[] }): ReactNode {
  const status = useApi("status");
  if (status.data?.lastTurnAt) return <Wall />;
  return (
    <Loaded query={status}>
      {({ spansWithoutTurns }) => <Connect snippets={snippets} spansWithoutTurns={spansWithoutTurns} />}
    </Loaded>
  );
}

function Wall(): ReactNode {
  const view = useView();
  const overview = useApi("overview", { ...view.filter, budget: view.budget });
  return (
    <>
      <PageHeading title="Overview" hasBudget />
      <NowBanner />
      <AlertsBanner />
      <Loaded query={overview}>{(data) => (data.period.turns > 0 ? <Figures {...data} /> : <NoMatches />)}</Loaded>
    </>
  );
}

function Figures({ period, services, suggestedPreset }: ReplyOf<"overview">): ReactNode {
  const view = useView();
  const warnings = useApi("warnings", view.filter, { refresh: "calm" }).data?.warnings ?? [];
  const [firstMs = null, ...othersMs] = new Set(services.map(({ budgetMs }) => budgetMs));
  const budgetMs = othersMs.length > 0 ? null : firstMs;
  const busiest = useApi("budgets", { ...view.filter, budget: view.budget }).data?.services[0];
  const busiestMs = services.find(({ service }) => service === busiest?.service)?.budgetMs;
  return (
    <>
      <NearestBudget preset={suggestedPreset} />
      {isIncomplete(period.coverage) && <CoverageNotice coverage={period.coverage} />}
      <InstrumentationNote {...period} />
      <HeadlineTiles period={period} services={services} budgetMs={budgetMs} />
      <LatencyPanel budgetMs={budgetMs ?? busiestMs} budgetOf={budgetMs === null ? busiest?.service : undefined} />
      <TrafficPanels />
      <Services />
      {warnings.length > 0 && (
        <Notice title="Some turns could not be read in full">
          {warnings.slice(0, 4).map(({ text, turns }) => (
            <li key={text}>
              {countOf(turns, "turn")}: {text}
            </li>
          ))}
        </Notice>
      )}
    </>
  );
}

function Services(): ReactNode {
  const view = useView();
  const budgets = useApi("budgets", { ...view.filter, budget: view.budget });
  return (
    <Panel
      title="Services"
      hint="Each against its own budget."
      aside={<Link href={view.link("/budget/")}>Where the time goes</Link>}
    >
      <Loaded query={budgets}>{({ services }) => <ServicesTable services={services} />}</Loaded>
    </Panel>
  );
}
