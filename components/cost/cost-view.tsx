"use client";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { sum } from "../../lib/base/collections";
import { countOf } from "../../lib/base/wording";
import { costVerdict, formatMoney } from "../../lib/cost/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { NoMatches } from "../ui/no-matches";
import { Loaded } from "../ui/panel";
import { Answer, sentencesOf } from "../ui/verdict";
import { BilledPanel } from "./billed-panel";
import { CostTiles, UsageTiles } from "./cost-tiles";
import { ExpensiveTurnsPanel } from "./expensive-turns-panel";
import { GapsPanel } from "./gaps-panel";
import { GroupsPanel } from "./groups-panel";
import { ModelsPanel } from "./models-panel";
import { OverTimePanel } from "./over-time-panel";
import { ProvidersPanel } from "./providers-panel";
import { UsagePanel } from "./usage-panel";

export function CostView(): ReactNode {
  const cost = useApi("cost", useView().filter, { refresh: "calm" });
  return (
    <>
      <PageHeading title="Cost" />
      <Loaded query={cost}>
        {(report) =>
          report.turns === 0 ? (
            <NoMatches />
          ) : report.models.length === 0 && report.billed.length > 0 ? (
            <BilledOnly {...report} />
          ) : report.cost.total === null ? (
            <UsageOnly {...report} />
          ) : (
            <Priced {...report} />
          )
        }
      </Loaded>
    </>
  );
}

const Priced = (report: ReplyOf<"cost">): ReactNode => (
  <>
    <Answer sentences={sentencesOf(costVerdict(report, report.currency))} />
    <CostTiles {...report} />
    <BilledPanel {...report} />
    <OverTimePanel />
    <ModelsPanel {...report} />
    <GroupsPanel />
    <div className="columns">
      <ProvidersPanel {...report} />
      <ExpensiveTurnsPanel />
    </div>
    <UsagePanel {...report} />
    <GapsPanel {...report} />
  </>
);

function BilledOnly({ billed }: ReplyOf<"cost">): ReactNode {
  const [usd, calls] = [sum(billed.map((one) => one.usd)), sum(billed.map((one) => one.calls))];
  return (
    <>
      <Answer sentences={[`Hosted platforms charged ${formatMoney(usd, "USD")} for ${countOf(calls, "call")}.`]} />
      <BilledPanel billed={billed} />
    </>
  );
}

const UsageOnly = (report: ReplyOf<"cost">): ReactNode => (
  <>
    <Answer
      sentences={
        report.hasPrices
          ? sentencesOf(costVerdict(report, report.currency))
          : ["There is no price list yet, so requests show their usage but no cost."]
      }
    />
    <UsageTiles {...report} />
    <BilledPanel {...report} />
    {report.models.length > 0 && <UsagePanel {...report} />}
    <GapsPanel {...report} />
  </>
);
