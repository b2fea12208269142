"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { answerSentences } from "../../lib/queueing/answer";
import { capacitySentences } from "../../lib/queueing/capacity-wording";
import { linkSentence, poolLabel } from "../../lib/queueing/pools";
import { SampleNote } from "../changes/change-list";
import { fetchApi, REFRESH_MS, useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { Select } from "../ui/choosers";
import { NoMatches } from "../ui/no-matches";
import { Notice } from "../ui/notice";
import { Loaded, Notes, Panel } from "../ui/panel";
import { Answer } from "../ui/verdict";
import { CapacityPanel } from "./capacity-panel";
import { QueueTiles, type Queueing } from "./queue-tiles";
import { ReplicaTable } from "./replica-table";
import { SetUp } from "./set-up";
import { TimelinePanel } from "./timeline-panel";

/** A load test is watched as it runs. A longer range is dearer, and changes little. */
const WATCHED = { bucketMs: 30_000, refreshMs: 4000 };
const MOST_NAMED = 5;

export function QueueingView(): ReactNode {
  const view = useView();
  const parameters = { ...view.filter, budget: view.budget, engine: view.get("_engine") };
  const query = useQuery({
    queryKey: ["queueing", parameters],
    queryFn: ({ signal }) => fetchApi("queueing", parameters, { signal }),
    refetchInterval: ({ state: { data } }) =>
      (data?.bucketMs ?? 0) > WATCHED.bucketMs || view.get("to") ? REFRESH_MS.calm : WATCHED.refreshMs,
    placeholderData: keepPreviousData,
    retry: false,
  });
  const { servings = [], serving } = query.data ?? {};
  return (
    <>
      <PageHeading title="GPU queueing" hasBudget pins={{ _engine: serving?.pools[0] }}>
        {servings.length > 0 && (
          <Select
            label="Engine"
            value={serving?.pools[0] ?? null}
            none="All turns, no engine"
            options={servings.map((one) => [one.pools[0] ?? "", poolLabel(one)])}
            onChange={(pool) => view.choose({ _engine: pool ?? "" })}
          />
        )}
      </PageHeading>
      <Loaded query={query}>{(data) => <Findings {...data} />}</Loaded>
    </>
  );
}

function Findings(data: Queueing): ReactNode {
  const { serving, servings, capacity, points, replicas, silentPools, emptyPools, simulated } = data;
  const hasAnyTurn = Boolean(useApi("status").data?.lastTurnAt);
  const hasTurns = capacity.turns > 0;
  const reportsQueue = points.some(({ queueMs }) => queueMs.count > 0);
  const down = replicas.filter(({ state }) => state === "down");
  // Hosted models report no queue, and panels about one would all be empty.
  const hasQueue = servings.length > 0 || reportsQueue;
  return (
    <>
      <Answer
        sentences={answerSentences(data)}
        about={serving?.link === "configured" ? linkSentence(serving) : undefined}
      />
      <SampleNote {...data} />
      <Notes
        notes={[
          serving !== null && serving.link !== "configured" && linkSentence(serving),
          emptyPools.length > 0 && `Scaled to zero at the end of this range: ${emptyPools.join(", ")}.`,
          simulated && "The engine metrics here are simulated.",
        ]}
      />
      {down.length + silentPools.length > 0 && (
        <Notice title="Not every engine could be read">
          {down.slice(0, MOST_NAMED).map(({ pool, replica, downReason }) => (
            <li key={`${pool} ${replica}`}>
              {pool} at {replica} is down: {downReason}
            </li>
          ))}
          {down.length > MOST_NAMED && <li>And {down.length - MOST_NAMED} more, in the table below.</li>}
          {silentPools.length > 0 && <li>No sample at the end of this range from {silentPools.join(", ")}.</li>}
        </Notice>
      )}
      {!hasTurns && hasAnyTurn && !serving && <NoMatches />}
      {hasTurns && hasQueue && <QueueTiles {...data} />}
      {hasTurns && (hasQueue || capacity.breakingPoint !== null) && (
        <CapacityPanel capacity={capacity} sentences={capacitySentences(capacity)} />
      )}
      {points.length > 0 && hasQueue && <TimelinePanel {...data} />}
      {replicas.length > 0 && (
        <Panel
          title="Replicas"
          about="Each as it last was in this range. One that is down is not ready, and its queue is unknown."
        >
          <ReplicaTable replicas={replicas} />
        </Panel>
      )}
      {(servings.length === 0 || !reportsQueue) && (
        <SetUp needsEngine={servings.length === 0} needsQueueTime={!reportsQueue} />
      )}
    </>
  );
}
