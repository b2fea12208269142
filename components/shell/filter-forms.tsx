import { useState, type ReactNode, type SyntheticEvent } from "react";
import { dimensionLabel, formatCount } from "../../lib/base/wording";
import { NO_SELECTION } from "../charts/selection";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Select, ZoneSelect } from "../ui/choosers";
import { momentOf, timeOf, wallTimeOf } from "../ui/time";
import styles from "./heading.module.css";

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
    <form aria-label="Add a filter" className={`row tight ${styles.form}`} action={() => add(value)}>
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
  const [opened] = useState({ from: view.fixedRange.from, to: view.get("to") });
  const [typed, setTyped] = useState<Partial<typeof opened>>({});
  /** A time that was not touched stays the same moment in any zone. One that was typed is read in the zone chosen. */
  const momentAt = (end: keyof typeof opened): number =>
    typed[end] === undefined ? Date.parse(opened[end] ?? "") : momentOf(typed[end] ?? "", zone ?? undefined);
  const timeAt = (end: keyof typeof opened): string | null => timeOf(momentAt(end) || null) ?? null;
  const isBackwards = momentAt("from") > momentAt("to");
  const apply = (event: SyntheticEvent): void => {
    event.preventDefault();
    const range = Object.keys(typed).length > 0 && { from: timeAt("from"), to: timeAt("to"), ...NO_SELECTION };
    view.choose({ ...range, timeZone: zone });
    onDone();
  };
  const field = (end: keyof typeof opened, label: string): ReactNode => (
    <label>
      <span className="small">{label}</span>
      <input
        type="datetime-local"
        step={1}
        max="9999-01-01T00:00"
        value={typed[end] ?? (timeAt(end) ? wallTimeOf(momentAt(end), zone ?? undefined) : "")}
        onChange={({ target }) => setTyped({ ...typed, [end]: target.value })}
      />
    </label>
  );
  return (
    <form aria-label="Exact times" className={`row tight ${styles.form}`} onSubmit={apply}>
      {field("from", "From")}
      {field("to", "To (empty for now)")}
      <ZoneSelect label="Time zone" value={zone} onChange={setZone} />
      <button className="primary" disabled={isBackwards}>
        Apply
      </button>
      {isBackwards && (
        <p role="alert" className="bad">
          The range must start before it ends.
        </p>
      )}
    </form>
  );
}
