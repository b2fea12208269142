import { useQueryClient } from "@tanstack/react-query";
import { Download, RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import type { HiddenMatches } from "../../lib/api/list-routes";
import { countOf, formatCount } from "../../lib/base/wording";
import type { Stage } from "../../lib/turns/turn";
import { Legend } from "../charts/chart";
import { apiUrl } from "../hooks/use-api";
import { ALL_TIME, useView, without } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { NoMatches } from "../ui/no-matches";
import { Empty, Loaded, Panel } from "../ui/panel";
import { stageEntries } from "../ui/stage";
import { formatMoment } from "../ui/time";
import { browserZone } from "../ui/zones";
import type { Sorting } from "./columns";
import { TurnConditions } from "./finder";
import styles from "./list.module.css";
import type { List, ListName } from "./use-list";

const NOUNS = { turns: "turn", conversations: "call" };
const FORMATS = [
  ["Csv", "For scripts"],
  ["Xlsx", "For a spreadsheet: ids stay text"],
] as const;

/** The order in the URL. */
export function useSorting<Order extends string>(orders: readonly Order[], usual: Order): Sorting<Order> {
  const view = useView();
  return {
    order: orders.find((order) => order === view.get("_sort")) ?? usual,
    choose: (order) => view.choose({ _sort: order === usual ? null : order }),
  };
}

interface ListPanelProps<Order extends string> {
  name: ListName;
  list: List<"turns"> | List<"conversations">;
  sorting: Sorting<Order>;
  titles: Record<Order, string>;
  about: string | undefined;
  /** The stage bar of each row on screen, or null where it has none. */
  bars: (Record<Stage, number | null> | null)[];
  total: number | undefined;
  children: ReactNode;
}

export function ListPanel<Order extends string>(props: ListPanelProps<Order>): ReactNode {
  const { name, list, sorting, titles, about, bars, total, children } = props;
  const { pages, totals } = list;
  const view = useView();
  const client = useQueryClient();
  const exported = { ...pages.data?.pages[0]?.asked, sort: sorting.order, timeZone: view.timeZone ?? browserZone() };
  const controls = bars.length > 0 && (
    <div className="row tight">
      <span className="small">As of {formatMoment(totals.dataUpdatedAt || pages.dataUpdatedAt, view.timeZone)}</span>
      <button onClick={() => void client.resetQueries({ queryKey: ["list"] })}>
        <RefreshCw /> Refresh
      </button>
      {FORMATS.map(([format, use]) => (
        <a
          key={format}
          className="button"
          href={apiUrl(`${name}${format}`, exported)}
          aria-label={`Export ${format.toUpperCase()}`}
          title={use}
          download
        >
          <Download /> {format.toUpperCase()}
        </a>
      ))}
    </div>
  );
  return (
    <Panel title={titles[sorting.order]} about={about} aside={controls}>
      <div className={styles.controls}>
        <Select
          label="Order"
          value={sorting.order}
          options={Object.entries(titles) as [Order, string][]}
          onChange={(order) => order && sorting.choose(order)}
        />
        <TurnConditions />
        <div className={styles.legend}>
          <Legend entries={stageEntries(bars)} />
        </div>
      </div>
      <Loaded query={{ data: pages.data && true, error: pages.error ?? totals.error }}>
        {() => (bars.length > 0 ? children : <NothingListed hidden={totals.data?.hidden} />)}
      </Loaded>
      {pages.hasNextPage && (
        <div className={`row ${styles.more}`}>
          <span className="small">
            {total !== undefined &&
              total > bars.length &&
              `${formatCount(bars.length)} of ${countOf(total, NOUNS[name])}`}
          </span>
          <button aria-busy={pages.isFetching} onClick={() => void pages.fetchNextPage({ cancelRefetch: false })}>
            Show more
          </button>
        </div>
      )}
    </Panel>
  );
}

function NothingListed({ hidden }: { hidden: HiddenMatches | undefined }): ReactNode {
  const view = useView();
  const search = view.get("search");
  if (!search) return <NoMatches />;
  const isNowhere = hidden?.byRange === 0 && hidden.byFilters === 0;
  return (
    <Empty>
      <p>
        Nothing matches “{search}” {isNowhere ? "at any time" : "in this range and with these filters"}.
      </p>
      {isNowhere && (
        <p>
          Search looks in ids, tags and your own <code>dimensions</code>. A phone number must be whole, and its
          attribute must have been in <code>lookupKeys</code> when the call arrived.
        </p>
      )}
    </Empty>
  );
}

/** Says so when a search has found more than the list shows. */
export function Hidden({ name, hidden }: { name: ListName; hidden: HiddenMatches | undefined }): ReactNode {
  const view = useView();
  if (!hidden || hidden.byRange + hidden.byFilters === 0) return null;
  const others = view.conditions.filter(([condition]) => condition !== "search" && condition !== "conversationId");
  const matching = (count: number): string => countOf(count, `matching ${NOUNS[name]}`);
  return (
    <div role="status" className={`row ${styles.hidden}`}>
      {hidden.byRange > 0 ? (
        <>
          The time range hides {matching(hidden.byRange)}.
          <button onClick={() => view.choose(ALL_TIME)}>Search all time</button>
        </>
      ) : (
        <>
          The filters hide {matching(hidden.byFilters)}.
          <button onClick={() => view.choose({ ...ALL_TIME, ...without(others) })}>Show every match</button>
        </>
      )}
    </div>
  );
}
