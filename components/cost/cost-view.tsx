"use client";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { costVerdict } from "../../lib/cost/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { NoMatches } from "../ui/no-matches";
import { Loaded } from "../ui/panel";
import { CostTiles, UsageTiles } from "./cost-tiles";
import { DearestTurnsPanel } from "./dearest-turns-panel";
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
    <p className="lead">{costVerdict(report, report.currency)}</p>
    <CostTiles {...report} />
    <ModelsPanel {...report} />
    <ProvidersPanel {...report} />
    <OverTimePanel />
    <GroupsPanel />
    <UsagePanel {...report} />
    <GapsPanel {...report} />
    <DearestTurnsPanel />
  </>
);

const UsageOnly = (report: ReplyOf<"cost">): ReactNode => (
  <>
    <p className="lead">
      {report.hasPrices
        ? costVerdict(report, report.currency)
        : "There is no price list yet, so this shows usage but no money."}
    </p>
    <UsageTiles {...report} />
    {report.models.length > 0 && <UsagePanel {...report} />}
    <GapsPanel {...report} />
  </>
);
