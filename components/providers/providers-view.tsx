"use client";
import type { ReactNode } from "react";
import { countOf } from "../../lib/base/wording";
import { providerSentences } from "../../lib/providers/wording";
import { PROVIDER_STAGES } from "../../lib/turns/turn";
import { SampleNote } from "../changes/change-list";
import { PERCENTILES } from "../charts/chart";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { Select } from "../ui/choosers";
import { NoMatches } from "../ui/no-matches";
import { Empty, Loaded, Notes } from "../ui/panel";
import { Answer } from "../ui/verdict";
import { StagePanel } from "./stage-panel";

export function ProvidersView(): ReactNode {
  const view = useView();
  const query = useApi("providers", view.filter, { refresh: "calm" });
  const summary = useApi("summary", view.filter, { refresh: "calm", enabled: query.data?.providers.length === 0 });
  const rank = PERCENTILES.find((name) => name === view.get("_percentile")) ?? "p95";
  return (
    <>
      <PageHeading title="Providers">
        <Select
          label="Percentile in the charts"
          value={rank}
          options={PERCENTILES.map((name) => [name, `Chart the ${name.toUpperCase()}`])}
          onChange={(name) => view.choose({ _percentile: name })}
        />
      </PageHeading>
      <Loaded query={query}>
        {({ providers, sharedChanges, bucketMs, providersLeftOut, unplacedErrors, sampledShare }) => {
          if (providers.length === 0)
            return summary.data?.turns ? <Empty>No turn here shows a request to a provider.</Empty> : <NoMatches />;
          return (
            <>
              <Answer sentences={providerSentences(providers, sharedChanges)} />
              <SampleNote sampledShare={sampledShare} />
              {PROVIDER_STAGES.map((stage) => {
                const own = providers.filter((one) => one.stage === stage);
                return own.length > 0 && <StagePanel key={stage} {...{ stage, bucketMs, rank }} providers={own} />;
              })}
              <Notes
                notes={[
                  providersLeftOut > 0 && `Not shown: ${countOf(providersLeftOut, "more model")}, with fewer turns.`,
                  unplacedErrors > 0 &&
                    `${countOf(unplacedErrors, "turn")} had a failure that is counted for no provider: a tool's, or one after output had begun.`,
                ]}
              />
            </>
          );
        }}
      </Loaded>
    </>
  );
}
