import type { ReactNode } from "react";
import { caveats, verdict } from "../../lib/base/wording";
import { serviceLabel } from "../../lib/overview/now";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { Loaded, Notes } from "../ui/panel";
import { BreakdownPanels } from "./breakdown-panels";
import styles from "./budget.module.css";
import { NearestBudget } from "./nearest-budget";

/** One service at a time, since services differ in their stages and budgets. At first, the one most often over. */
export function ServiceBreakdown({ services, worst }: { services: string[]; worst: string }): ReactNode {
  const view = useView();
  const service = services.find((name) => name === view.get("_service")) ?? worst;
  return (
    <>
      <div className={`row spread ${styles.section}`}>
        <h2>The P99 of {serviceLabel(service)}, by stage</h2>
        {services.length > 1 && (
          <Select
            label="Break down"
            value={service}
            options={services.map((name) => [name, serviceLabel(name)])}
            onChange={(_service) => view.choose({ _service })}
          />
        )}
      </div>
      {/* The key keeps one service's figures from showing under another's name while they load. */}
      <Questions key={service} service={service} />
    </>
  );
}

function Questions({ service }: { service: string }): ReactNode {
  const view = useView();
  const figures = useApi("breakdown", { ...view.filter, service, budget: view.budget }, { refresh: "calm" });
  return (
    <Loaded query={figures}>
      {({ summary, breakdown }) => (
        <>
          <p>{verdict(summary, breakdown)}</p>
          <NearestBudget preset={breakdown.suggestedPreset} />
          <BreakdownPanels service={service} latencyMs={summary.latencyMs} breakdown={breakdown} />
          <Notes notes={caveats(summary, breakdown)} />
        </>
      )}
    </Loaded>
  );
}
