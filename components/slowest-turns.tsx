"use client";
import { useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { OUTCOMES } from "../lib/turn";
import { OUTCOME_LABELS } from "../lib/wording";
import { NoMatches, PageHeading, Select } from "./filters";
import { Loaded, Panel } from "./panel";
import { TurnTable } from "./turn-table";
import { fetchApi, useApi } from "./use-api";
import { useView } from "./use-view";

export function SlowestTurns(): ReactNode {
  const view = useView();
  const { filter, budget } = view;
  const figures = useApi("breakdown", { ...filter, budget });
  // Not refreshed on a timer: rows must not move under someone who is working through them.
  const pages = useInfiniteQuery({
    queryKey: ["slowest", filter],
    queryFn: ({ pageParam, signal }) =>
      fetchApi("turns", { ...filter, sort: "slowest", limit: 50, cursor: pageParam }, { signal }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.nextCursor,
    retry: false,
  });
  const data = pages.data &&
    figures.data && { turns: pages.data.pages.flatMap((page) => page.turns), budget: figures.data.breakdown.budget };

  return (
    <>
      <PageHeading title="Slowest turns" hasBudget>
        <Select
          label="Outcome"
          value={view.get("outcome")}
          none="Any outcome"
          options={OUTCOMES.map((name) => [name, OUTCOME_LABELS[name]])}
          onChange={(name) => view.choose({ outcome: name })}
        />
      </PageHeading>
      <Panel
        title="Highest latency first"
        hint="Turns with no answer come after these, by how long the user waited. Pick that outcome to see them."
      >
        <Loaded query={{ data, error: pages.error ?? figures.error }}>
          {(table) => (table.turns.length > 0 ? <TurnTable {...table} /> : <NoMatches />)}
        </Loaded>
        {pages.hasNextPage && (
          <button
            style={{ justifySelf: "center" }}
            disabled={pages.isFetchingNextPage}
            onClick={() => void pages.fetchNextPage()}
          >
            Show more
          </button>
        )}
      </Panel>
    </>
  );
}
