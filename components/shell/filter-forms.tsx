import { useState, type ReactNode } from "react";
import { dimensionLabel, formatCount } from "../../lib/base/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { momentOf, wallTimeOf } from "../ui/time";
import styles from "./filters.module.css";

export function FilterForm({ onDone }: { onDone: () => void }): ReactNode {
  const view = useView();
  const [name, setName] = useState<string | null>(null);
  const [value, setValue] = useState("");
  // Without its own filter, a dimension still offers the values that could be added to it.
  const all = useApi("dimensions", { ...view.filter, ...(name && { [name]: null }) }, { refresh: "calm" });
  const dimensions = all.data?.dimensions ?? [];
  const add = (text: string): void => {
    if (!name) return;
    const others = view.conditions.find(([other]) => other === name)?.[1] ?? [];
    view.choose({ [name]: [...new Set([...others, text])] });
    onDone();
  };
  const matching = dimensions
    .find((dimension) => dimension.name === name)
    ?.values.filter((known) => known.value.toLowerCase().includes(value.toLowerCase()));
  return (
    <form aria-label="Add a filter" className={`row ${styles.form}`} action={() => add(value)}>
      <Select
        label="Dimension"
        value={name}
        none={all.isPending ? "Loading…" : "Choose a dimension"}
        options={dimensions.map((dimension) => [dimension.name, dimensionLabel(dimension.name)])}
        onChange={setName}
      />
      {all.error && <span className="bad">{all.error.message}</span>}
      {name && (
        <>
          <input
            aria-label="Value"
            placeholder="Any value"
            required
            value={value}
            onChange={(event) => setValue(event.target.value)}
          />
          <button>Add</button>
          {matching?.slice(0, 12).map((known) => (
            <button key={known.value} type="button" className={styles.value} onClick={() => add(known.value)}>
              {known.value} <span className="muted">{formatCount(known.turns)}</span>
            </button>
          ))}
        </>
      )}
    </form>
  );
}

export function TimesForm({ onDone }: { onDone: () => void }): ReactNode {
  const view = useView();
  const [zone, setZone] = useState(view.timeZone ?? null);
  const wallTime = (name: string): string | undefined => {
    const ms = Date.parse(view.get(name) ?? "");
    return Number.isNaN(ms) ? undefined : wallTimeOf(ms, view.timeZone);
  };
  const apply = (form: FormData): void => {
    const moment = (name: string): string | null => {
      const ms = momentOf(form.get(name) as string, zone ?? undefined);
      return Number.isNaN(ms) ? null : new Date(ms).toISOString();
    };
    view.choose({ from: moment("from"), to: moment("to"), timeZone: zone, _from: null, _to: null });
    onDone();
  };
  return (
    <form aria-label="Exact times" className={`row ${styles.form}`} action={apply}>
      <label>
        From <input name="from" type="datetime-local" step="any" defaultValue={wallTime("from")} />
      </label>
      <label>
        To <input name="to" type="datetime-local" step="any" defaultValue={wallTime("to")} />
      </label>
      <Select
        label="Time zone"
        value={zone}
        none="This browser's time zone"
        options={[...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((name) => [name, name])}
        onChange={setZone}
      />
      <button>Apply</button>
    </form>
  );
}
