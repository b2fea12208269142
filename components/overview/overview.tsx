"use client";
import { Maximize2, Minimize2 } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { conditionLabel } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import { ServicesTable } from "../budget/services-table";
import { StageBudgetsPanel } from "../budget/stage-budgets-panel";
import { useFocus } from "../budget/use-focus";
import { ABOUT_LATENCY, LatencyChart } from "../charts/latency-chart";
import { StagesOverTimePanel } from "../charts/stages-panel";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { describeRange, PageHeading } from "../shell/page-heading";
import { Freshness } from "../shell/sidebar";
import { Link } from "../ui/link";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Panel } from "../ui/panel";
import { CoverageNotice, DataNotes } from "./data-notes";
import { HeadlineTiles, Percentiles } from "./headline-tiles";
import { NowBanner } from "./now-banner";
import styles from "./overview.module.css";
import { SloPanel } from "./slo-panel";

const MOST_SERVICES = 4;

export function Overview(): ReactNode {
  const view = useView();
  const overview = useApi("overview", { ...view.filter, budget: view.budget });
  const isWall = view.get("_wall") !== null;
  const enterWall = (): void => {
    view.choose({ _wall: 1 });
    // Where the browser refuses, the wall fills its window.
    if (document.fullscreenEnabled) document.documentElement.requestFullscreen().catch(() => undefined);
  };
  return (
    <div className={styles.overview} data-wall={isWall || undefined}>
      {isWall ? (
        <WallHeading />
      ) : (
        <PageHeading title="Overview" hasBudget>
          <button aria-label="Wall mode" title="Wall mode" className={styles.toWall} onClick={enterWall}>
            <Maximize2 />
          </button>
        </PageHeading>
      )}
      <NowBanner />
      <Loaded query={overview}>
        {(data) => (data.period.turns > 0 ? <Figures {...data} isWall={isWall} /> : <NoMatches />)}
      </Loaded>
    </div>
  );
}

function WallHeading(): ReactNode {
  const view = useView();
  const leave = (): void => {
    view.choose({ _wall: null });
    if (document.fullscreenElement) void document.exitFullscreen();
  };
  useEffect(() => {
    const onKey = ({ key }: KeyboardEvent): void => void (key === "Escape" && leave());
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
  const filters = view.conditions.map(([name, values]) => conditionLabel(name, values));
  return (
    <div className="row">
      <h1>{filters.join(" · ") || "All services"}</h1>
      <span className="muted" style={{ marginRight: "auto" }}>
        {describeRange(view)}
      </span>
      <Freshness />
      <button className="quiet" aria-label="Leave wall mode" onClick={leave}>
        <Minimize2 />
      </button>
    </div>
  );
}

function Figures({ isWall, ...overview }: ReplyOf<"overview"> & { isWall: boolean }): ReactNode {
  const view = useView();
  const { period, services } = overview;
  const budgets = useApi("budgets", { ...view.filter, budget: view.budget }, { refresh: "steady" });
  const { focus, active } = useFocus(budgets.data?.services ?? []);
  const limitsMs = new Set(services.map(({ service, budgetMs }) => (view.hasBudget(service) ? budgetMs : null)));
  const [sharedMs = null] = limitsMs.size === 1 ? limitsMs : [];
  const focusMs = focus && view.hasBudget(focus.service) ? focus.heldToMs : null;
  return (
    <>
      {isIncomplete(period.coverage) && <CoverageNotice coverage={period.coverage} />}
      <HeadlineTiles {...overview} budgetMs={sharedMs} />
      <div className={styles.main}>
        <Panel
          title="Latency"
          about={ABOUT_LATENCY}
          aside={
            <>
              {!isWall && <DataNotes {...period} />}
              <Percentiles period={period} budgetMs={sharedMs} />
            </>
          }
        >
          <LatencyChart
            budgetMs={sharedMs ?? focusMs}
            budgetOf={sharedMs ? undefined : focus?.service}
            isKeyed
            height={7}
          />
        </Panel>
        <div className={styles.side}>
          <Loaded query={budgets}>
            {() => focus && <StageBudgetsPanel focus={focus} services={active} isPlain={isWall} />}
          </Loaded>
        </div>
        <div className={styles.below}>
          {!isWall && <StagesOverTimePanel height={5} />}
          {!isWall && active.length > 1 && (
            <Panel title="Services" about="Each against its own budget, the busiest first.">
              <ServicesTable services={active.slice(0, MOST_SERVICES)} isBrief />
              {active.length > MOST_SERVICES && (
                <Link href={view.link("/budget/")} className="small">
                  And {active.length - MOST_SERVICES} more
                </Link>
              )}
            </Panel>
          )}
          <SloPanel />
        </div>
      </div>
    </>
  );
}
