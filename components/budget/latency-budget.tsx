"use client";
import { useRef, type ReactNode } from "react";
import type { Standing } from "../../lib/api/overview-routes";
import type { ReplyOf } from "../../lib/api/routes";
import { sum } from "../../lib/base/collections";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import { serviceLabel } from "../../lib/overview/now";
import { ratio } from "../../lib/overview/summary";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { HeatmapPanel } from "../overview/heatmap-panel";
import { PageHeading } from "../shell/page-heading";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Panel, Tile, Tiles } from "../ui/panel";
import { BudgetEditor } from "./budget-editor";
import styles from "./budget.module.css";
import { Meter } from "./meter";
import { ServiceBreakdown } from "./service-breakdown";
import { ServicesTable } from "./services-table";

const TIER_MEANINGS = new Map([
  [100, "An answer this quick feels instant."],
  [250, "People leave gaps of 200 to 250 ms."],
  [500, "A listener notices the gap, but it is not awkward."],
  [800, "Somewhere past this, people start talking over the agent."],
]);

const shareOver = ({ overBudget, latencyMs }: Standing): number => ratio(overBudget, latencyMs.count) ?? -1;

export function LatencyBudget(): ReactNode {
  const view = useView();
  const budgets = useApi("budgets", { ...view.filter, budget: view.budget }, { refresh: "calm" });
  return (
    <>
      <PageHeading title="Latency budget" hasBudget />
      <Loaded query={budgets}>{(data) => <Figures {...data} />}</Loaded>
    </>
  );
}

function Figures({ services, tiers }: ReplyOf<"budgets">): ReactNode {
  const view = useView();
  const active = services.filter(({ turns }) => turns > 0);
  const [worst] = active.toSorted((a, b) => shareOver(b) - shareOver(a));
  if (!worst) {
    return (
      <>
        <NoMatches />
        {services.length > 0 && <Budgets services={services} />}
      </>
    );
  }
  const measured = sum(active.map(({ latencyMs }) => latencyMs.count));
  const budgetMs = active.every(({ heldToMs }) => heldToMs === worst.heldToMs) ? worst.heldToMs : null;
  return (
    <>
      <p className={`lead ${styles.sentence}`}>{sentenceOf(active, worst, measured, budgetMs)}</p>
      <Tiles>
        {tiers.map(({ underMs, turns }) => (
          <Tile
            key={underMs}
            label={`Under ${formatMs(underMs)}`}
            value={measured > 0 ? formatShare(turns / measured) : null}
            about={`The share of measured turns that were answered sooner. ${TIER_MEANINGS.get(underMs) ?? ""}`}
            href={view.turnsLink({ maxLatencyMs: underMs })}
          >
            <Meter share={ratio(turns, measured) ?? 0} colour="var(--accent)" />
            {formatCount(turns)} of {countOf(measured, "turn")}
          </Tile>
        ))}
      </Tiles>
      <Budgets services={services} />
      <HeatmapPanel budgetMs={budgetMs} />
      <ServiceBreakdown services={active.map(({ service }) => service)} worst={worst.service} />
    </>
  );
}

function sentenceOf(active: Standing[], worst: Standing, measured: number, budgetMs: number | null): string {
  const unanswered = sum(active.map((standing) => standing.unanswered));
  const missing = unanswered > 0 ? ` ${countOf(unanswered, "turn")} got no answer at all.` : "";
  if (measured === 0) return `No turn has a measured latency.${missing}`;
  const over = sum(active.map(({ overBudget }) => overBudget));
  const budget = budgetMs === null ? "their service's budget" : `the ${formatMs(budgetMs)} budget`;
  const most =
    active.length > 1 && over > 0
      ? `, most often in ${serviceLabel(worst.service)} (${formatShare(shareOver(worst))})`
      : "";
  return `${formatShare(over / measured)} of ${countOf(measured, "measured turn")} went over ${budget}${most}.${missing}`;
}

function Budgets({ services }: { services: Standing[] }): ReactNode {
  const view = useView();
  const opener = useRef<HTMLButtonElement | null>(null);
  const edited = services.find(({ service }) => service === view.get("_edit"));
  const close = (hasChanged: boolean): void => {
    // A preset that was picked for the view would hide the change.
    view.choose({ _edit: null, budget: hasChanged ? null : undefined });
    opener.current?.focus();
  };
  return (
    <Panel title="Budgets" hint="A budget that is edited here wins over the configuration file's.">
      <ServicesTable
        services={services}
        action={({ service }) => (
          <button
            aria-label={`Edit the budget of ${serviceLabel(service)}`}
            aria-expanded={service === edited?.service}
            onClick={({ currentTarget }) => {
              opener.current = currentTarget;
              view.choose({ _edit: service === edited?.service ? null : service });
            }}
          >
            Edit
          </button>
        )}
      />
      {edited && <BudgetEditor key={edited.service} setting={edited} onClose={close} />}
    </Panel>
  );
}
