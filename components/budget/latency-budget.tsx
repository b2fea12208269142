"use client";
import { useRef, type ReactNode } from "react";
import type { Standing } from "../../lib/api/overview-routes";
import type { ReplyOf } from "../../lib/api/routes";
import { sum } from "../../lib/base/collections";
import { caveats, countOf, formatCount, formatMs, formatShare, verdict } from "../../lib/base/wording";
import { serviceLabel } from "../../lib/overview/now";
import { ratio } from "../../lib/overview/summary";
import { useIsAdmin } from "../access/session";
import { ABOUT_HEATMAP, LatencyHeatmap } from "../charts/heatmap";
import { StagesOverTimePanel } from "../charts/stages-panel";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { Meter } from "../ui/meter";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Panel } from "../ui/panel";
import { Tile, Tiles } from "../ui/tile";
import { Answer, sentencesOf } from "../ui/verdict";
import { GainsPanel, SlowestPanel, StagesPanel } from "./breakdown-panels";
import { BudgetEditor } from "./budget-editor";
import { BudgetOffer } from "./budget-offer";
import styles from "./budget.module.css";
import { ServicesTable } from "./services-table";
import { FocusSelect } from "./stage-budgets-panel";
import { useBreakdown, useFocus } from "./use-focus";

const TIER_MEANINGS = new Map([
  [100, "An answer this quick feels instant."],
  [250, "People leave gaps of 200 to 250 ms."],
  [500, "A listener notices the gap, but it is not awkward."],
  [800, "Somewhere past this, people start talking over the agent."],
]);

export function LatencyBudget(): ReactNode {
  const view = useView();
  const budgets = useApi("budgets", { ...view.filter, budget: view.budget }, { refresh: "calm" });
  const { focus, active } = useFocus(budgets.data?.services ?? []);
  const isShared = active.every(({ service, heldToMs }) => view.hasBudget(service) && heldToMs === focus?.heldToMs);
  return (
    <>
      <PageHeading title="Latency budget" hasBudget pins={{ _service: focus?.service }} />
      <Loaded query={budgets}>
        {({ services, tiers }) => (
          <>
            {focus ? <Breakdown focus={focus} services={active} /> : <NoMatches />}
            {services.length > 0 && <Budgets services={services} />}
            {focus && (
              <>
                <Panel title="Latency heatmap" about={ABOUT_HEATMAP}>
                  <LatencyHeatmap budgetMs={isShared ? focus.heldToMs : null} />
                </Panel>
                <TierTiles tiers={tiers} measured={sum(active.map(({ latencyMs }) => latencyMs.count))} />
              </>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Breakdown({ focus, services }: { focus: Standing; services: Standing[] }): ReactNode {
  const { service } = focus;
  const hasBudget = useView().hasBudget(service);
  return (
    <Loaded query={useBreakdown(service)}>
      {({ summary, breakdown }) => {
        const props = { service, breakdown, latencyMs: summary.latencyMs };
        const [first, ...more] = sentencesOf(verdict(summary, breakdown, hasBudget));
        return (
          <>
            <div className={styles.lead}>
              <Answer
                sentences={[services.length > 1 ? `${serviceLabel(service)}: ${first}` : first, ...more]}
                about={caveats(summary, breakdown).join(" ")}
              />
              <FocusSelect focus={focus} services={services} />
            </div>
            <BudgetOffer {...focus} />
            {summary.latencyMs.p99 !== null && (
              <>
                <SlowestPanel {...props} />
                <div className={hasBudget ? styles.split : "stack"}>
                  <StagesPanel {...props} />
                  {hasBudget && <GainsPanel {...props} />}
                </div>
                <StagesOverTimePanel service={service} asrIncludesSilence={breakdown.asrIncludesSilence} />
              </>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function TierTiles({ tiers, measured }: Pick<ReplyOf<"budgets">, "tiers"> & { measured: number }): ReactNode {
  const view = useView();
  return (
    <Tiles>
      {tiers.map(({ underMs, turns }) => (
        <Tile
          key={underMs}
          label={`Under ${formatMs(underMs)}`}
          value={measured > 0 ? formatShare(turns / measured) : null}
          about={`The share of measured turns that were answered sooner. ${TIER_MEANINGS.get(underMs) ?? ""}`}
          to={view.turns({ maxLatencyMs: underMs }, turns)}
          picture={<Meter bars={[[ratio(turns, measured), "var(--accent)"]]} />}
        >
          {formatCount(turns)} of {countOf(measured, "turn")}
        </Tile>
      ))}
    </Tiles>
  );
}

function Budgets({ services }: { services: Standing[] }): ReactNode {
  const [view, isAdmin] = [useView(), useIsAdmin()];
  const opener = useRef<HTMLButtonElement | null>(null);
  const edited = services.find(({ service }) => isAdmin && service === view.get("_edit"));
  const close = (hasChanged: boolean): void => {
    // A preset that was picked for the view would hide the change.
    view.choose({ _edit: null, budget: hasChanged ? null : undefined });
    opener.current?.focus();
  };
  const edit = ({ service }: Standing): ReactNode => (
    <button
      className={styles.edit}
      aria-label={`Edit the budget of ${serviceLabel(service)}`}
      aria-expanded={service === edited?.service}
      onClick={({ currentTarget }) => {
        opener.current = currentTarget;
        view.choose({ _edit: service === edited?.service ? null : service });
      }}
    >
      Edit
    </button>
  );
  return (
    <Panel title="Budgets" about="A budget that is edited here wins over the configuration file's.">
      <ServicesTable services={services} action={isAdmin ? edit : undefined} />
      {edited && <BudgetEditor key={edited.service} setting={edited} onClose={close} />}
    </Panel>
  );
}
