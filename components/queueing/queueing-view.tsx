"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { answerSentences } from "../../lib/queueing/answer";
import { capacitySentences } from "../../lib/queueing/capacity-wording";
import { linkSentence, poolLabel } from "../../lib/queueing/pools";
import { Answer } from "../analysis/answer";
import { SampleNote } from "../changes/change-list";
import { fetchApi, REFRESH_MS, useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Notice, Panel } from "../ui/panel";
import { CapacityPanel } from "./capacity-panel";
import { QueueTiles, type Queueing } from "./queue-tiles";
import styles from "./queueing.module.css";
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
      <PageHeading title="GPU queueing" hasBudget>
        {servings.length > 0 && (
          <select
            aria-label="Engine"
            value={serving?.pools[0] ?? ""}
            onChange={({ target }) => view.choose({ _engine: target.value })}
          >
            {servings.map((one) => (
              <option key={one.pools[0]} value={one.pools[0]}>
                {poolLabel(one)}
              </option>
            ))}
            <option value="">All turns, no engine</option>
          </select>
        )}
      </PageHeading>
      <Loaded query={query}>
        {(data) => (
          <div aria-busy={query.isPlaceholderData} className="stack">
            <Findings {...data} />
          </div>
        )}
      </Loaded>
    </>
  );
}

function Findings(data: Queueing): ReactNode {
  const { serving, servings, capacity, points, replicas, silentPools, emptyPools, simulated } = data;
  const hasAnyTurn = Boolean(useApi("status").data?.lastTurnAt);
  const hasTurns = capacity.turns > 0;
  const reportsQueue = points.some(({ queueMs }) => queueMs.count > 0);
  const down = replicas.filter(({ state }) => state === "down");
  const asides = [
    serving && linkSentence(serving),
    emptyPools.length > 0 && `Scaled to zero at the end of this range: ${emptyPools.join(", ")}.`,
    simulated && "The engine figures here are simulated.",
  ].filter(Boolean);
  return (
    <>
      <Answer sentences={answerSentences(data)} />
      <SampleNote {...data} />
      {asides.length > 0 && <p className={styles.small}>{asides.join(" ")}</p>}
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
      {hasTurns && <QueueTiles {...data} />}
      {hasTurns && <CapacityPanel capacity={capacity} sentences={capacitySentences(capacity)} />}
      {points.length > 0 && <TimelinePanel {...data} />}
      {replicas.length > 0 && (
        <Panel
          title="Replicas"
          hint="Each as it last was in this range. One that is down is not ready, and its queue is unknown."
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
