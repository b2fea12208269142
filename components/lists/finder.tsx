import { useQueryClient } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { LONGEST_SEARCH } from "../../lib/api/filter";
import { MINUTE_MS } from "../../lib/base/duration";
import { conditionLabel } from "../../lib/base/wording";
import { OUTCOMES, OVERLAP_KINDS } from "../../lib/turns/turn";
import { useView, type Change, type View } from "../hooks/use-view";
import { Select, ZoneSelect } from "../ui/choosers";
import { momentOf, wallTimeOf } from "../ui/time";
import styles from "./list.module.css";

/** People remember a time roughly, and give the call's start, its middle or its end. */
const AROUND_MS = 15 * MINUTE_MS;

/** What is being typed. It starts again when the URL changes, as it does on Back. */
function useDraft(settled: string): [string, (draft: string) => void] {
  const [state, setState] = useState({ settled, draft: settled });
  if (state.settled !== settled) setState({ settled, draft: settled });
  return [state.draft, (draft) => setState({ settled, draft })];
}

/** The time that the range lies around, if it was chosen that way. */
function timeAround(view: View): string {
  const fromMs = Date.parse(view.get("from") ?? "");
  const isAround = Date.parse(view.get("to") ?? "") - fromMs === 2 * AROUND_MS && fromMs % MINUTE_MS === 0;
  return isAround ? wallTimeOf(fromMs + AROUND_MS, view.timeZone).slice(0, -":00".length) : "";
}

/** Finds "this customer's call at 14:02". */
export function Finder(): ReactNode {
  const view = useView();
  const [search, setSearch] = useDraft(view.get("search") ?? "");
  const [time, setTime] = useDraft(timeAround(view));
  const [zone, setZone] = useDraft(view.timeZone ?? "");
  const client = useQueryClient();

  function range(): Change {
    // A time that was not touched stays the same moment in any zone.
    if (time === timeAround(view)) return {};
    const atMs = momentOf(time, zone || undefined);
    if (Number.isNaN(atMs)) return timeAround(view) ? { from: null, to: null } : {};
    return { from: new Date(atMs - AROUND_MS).toISOString(), to: new Date(atMs + AROUND_MS).toISOString() };
  }

  return (
    <form
      role="search"
      className={styles.controls}
      onSubmit={(event) => {
        event.preventDefault();
        view.choose({ search: search.trim() || null, timeZone: zone || null, ...range() });
        // The call that is looked for may have come since the last search.
        void client.resetQueries({ queryKey: ["list"] });
      }}
    >
      <input
        type="search"
        aria-label="Search"
        placeholder="Call id, customer or phone number"
        className={styles.search}
        maxLength={LONGEST_SEARCH}
        value={search}
        onChange={(event) => setSearch(event.target.value)}
      />
      <label className={styles.field}>
        <span className="muted">Around</span>
        <input
          type="datetime-local"
          max="9999-01-01T00:00"
          title="Fifteen minutes either side"
          value={time}
          onChange={(event) => setTime(event.target.value)}
        />
      </label>
      <ZoneSelect label="Zone of that time" value={zone || null} onChange={(name) => setZone(name ?? "")} />
      <button className="primary">Find</button>
    </form>
  );
}

/** The conditions on a turn that are not dimensions. */
export const TurnConditions = (): ReactNode => (
  <>
    <Condition name="outcome" label="Outcome" values={OUTCOMES} />
    <Condition name="overlap" label="Overlap" values={OVERLAP_KINDS} />
    <Condition name="unmeasured" label="Coverage" values={["true", "false"]} />
    <span className={styles.field}>
      <span className="muted">Latency</span>
      <Bound name="minLatencyMs" label="Least latency in ms" placeholder="from" />
      <Bound name="maxLatencyMs" label="Latency under, in ms" placeholder="under" />
      <span className="muted">ms</span>
    </span>
  </>
);

function Condition({ name, label, values }: { name: string; label: string; values: readonly string[] }): ReactNode {
  const view = useView();
  const chosen = view.conditions.find(([other]) => other === name)?.[1] ?? [];
  const noun = label.toLowerCase();
  return (
    <Select
      label={label}
      value={chosen.length === 1 ? (chosen[0] ?? null) : null}
      none={chosen.length > 1 ? `Several ${noun}s` : `Any ${noun}`}
      options={values.map((value) => [value, conditionLabel(name, [value])])}
      onChange={(value) => view.choose({ [name]: value })}
    />
  );
}

function Bound({ name, label, placeholder }: { name: string; label: string; placeholder: string }): ReactNode {
  const view = useView();
  const settled = view.get(name) ?? "";
  const [draft, setDraft] = useDraft(settled);
  const apply = (input: HTMLInputElement): void => {
    if (draft !== settled && input.reportValidity()) view.choose({ [name]: draft || null });
  };
  return (
    <input
      type="number"
      min={0}
      step="any"
      aria-label={label}
      placeholder={placeholder}
      className={styles.bound}
      value={draft}
      onChange={(event) => setDraft(event.target.value)}
      onBlur={(event) => apply(event.target)}
      onKeyDown={(event) => event.key === "Enter" && apply(event.currentTarget)}
    />
  );
}
