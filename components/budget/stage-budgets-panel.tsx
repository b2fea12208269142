// The overview's short form of the breakdown.
import type { CSSProperties, ReactNode } from "react";
import type { Standing } from "../../lib/api/overview-routes";
import { greatest } from "../../lib/base/collections";
import { formatCount, formatMs } from "../../lib/base/wording";
import { serviceLabel } from "../../lib/overview/now";
import { useView } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { Empty, Loaded, Panel } from "../ui/panel";
import { stageColour, StageName } from "../ui/stage";
import { BudgetOffer } from "./budget-offer";
import styles from "./budget.module.css";
import { useBreakdown } from "./use-focus";

interface FocusProps {
  focus: Standing;
  services: Standing[];
}

export function FocusSelect({ focus, services }: FocusProps): ReactNode {
  const view = useView();
  return (
    services.length > 1 && (
      <Select
        label="Break down"
        value={focus.service}
        options={services.map(({ service }) => [service, serviceLabel(service)])}
        onChange={(_service) => view.choose({ _service })}
      />
    )
  );
}

/** `isPlain` leaves out the controls. */
export function StageBudgetsPanel({ isPlain, ...props }: FocusProps & { isPlain: boolean }): ReactNode {
  const view = useView();
  const { service } = props.focus;
  const hasBudget = view.hasBudget(service);
  return (
    <Panel
      title="P99 by stage"
      about="The P99 of each stage's share of the latency. The mark is the stage's budget, and red is over it. The bold one loses the most in the slowest turns. Percentiles do not add up. A stage that the spans do not report is left out."
      aside={<span className={styles.focus}>{isPlain ? serviceLabel(service) : <FocusSelect {...props} />}</span>}
    >
      <Loaded query={useBreakdown(service)}>
        {({ breakdown: { stages, asrIncludesSilence, worstStage } }) => {
          const reported = stages.filter(({ shareMs }) => shareMs.p99);
          const fullMs = greatest(reported.flatMap((row) => [row.shareMs.p99, hasBudget ? row.allowanceMs : 0])) ?? 1;
          if (reported.length === 0) return <Empty>No turn here has a measured latency.</Empty>;
          return (
            <ul className={styles.stages} style={{ "--rows": reported.length } as CSSProperties}>
              {reported.map(({ stage, shareMs: { p99 }, allowanceMs }) => (
                <li key={stage} className={hasBudget && stage === worstStage ? styles.worst : undefined}>
                  <StageName stage={stage} asrIncludesSilence={asrIncludesSilence} />
                  <Meter bars={[[p99, stageColour(stage)]]} full={fullMs} mark={hasBudget ? allowanceMs : null} />
                  <strong className={hasBudget && (p99 ?? 0) > allowanceMs ? "bad" : undefined}>{formatMs(p99)}</strong>
                  {hasBudget && (
                    <span className="small" title="Its budget">
                      / {formatCount(allowanceMs)}
                    </span>
                  )}
                </li>
              ))}
            </ul>
          );
        }}
      </Loaded>
      {!isPlain && (
        <>
          <BudgetOffer {...props.focus} />
          <Link href={view.link("/budget/", { _service: props.services.length > 1 ? service : null })}>
            <small>Where the time goes →</small>
          </Link>
        </>
      )}
    </Panel>
  );
}
