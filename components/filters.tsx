import { useState, type ReactNode } from "react";
import { PRESET_NAMES, PRESETS } from "../lib/figures/budget";
import { budgetLabel, conditionLabel, dimensionLabel, formatCount } from "../lib/wording";
import styles from "./filters.module.css";
import { Empty } from "./panel";
import { formatMoment, momentOf, wallTimeOf } from "./time";
import { useApi } from "./use-api";
import { ALL_TIME, RANGES, useView, without, type RangeName } from "./use-view";

interface SelectProps<Value extends string> {
  label: string;
  value: Value | null;
  /** The label of choosing nothing, if that is allowed. */
  none?: string;
  options: (readonly [value: Value, label: string])[];
  onChange: (value: Value | null) => void;
}

export function Select<Value extends string>({ label, value, none, options, onChange }: SelectProps<Value>): ReactNode {
  return (
    <select
      aria-label={label}
      className={styles.select}
      value={value ?? ""}
      onChange={(event) => onChange(options.find(([option]) => option === event.target.value)?.[0] ?? null)}
    >
      {none !== undefined && <option value="">{none}</option>}
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface ServiceSelectProps {
  chosen: string[];
  onChange: (service: string | null) => void;
}

export function ServiceSelect({ chosen, onChange }: ServiceSelectProps): ReactNode {
  const services = new Set([...(useApi("status").data?.services ?? []), ...chosen]);
  return (
    <Select
      label="Service"
      value={chosen.length === 1 ? (chosen[0] ?? null) : null}
      none={chosen.length > 1 ? "Several services" : "All services"}
      options={[...services].map((name) => [name, name])}
      onChange={onChange}
    />
  );
}

interface PageHeadingProps {
  title: string;
  /** The page holds figures against a budget, so one can be picked. */
  hasBudget?: boolean;
  /** The page's own controls. */
  children?: ReactNode;
}

export function PageHeading({ title, hasBudget, children }: PageHeadingProps): ReactNode {
  const view = useView();
  const [open, setOpen] = useState<"filter" | "times" | null>(null);
  const chosen = view.conditions.find(([name]) => name === "service")?.[1] ?? [];
  const chips = view.conditions.filter(([name, values]) => name !== "service" || values.length > 1);
  const [from, to] = [view.get("from"), view.get("to")];
  const toggle = (name: NonNullable<typeof open>, label: string): ReactNode => (
    <button aria-expanded={open === name} onClick={() => setOpen(open === name ? null : name)}>
      {label}
    </button>
  );
  const end = (at: string | null, absent: string): string =>
    at && !Number.isNaN(Date.parse(at)) ? formatMoment(at, view.timeZone) : absent;
  return (
    <div className={`stack ${styles.heading}`} onKeyDown={({ key }) => key === "Escape" && setOpen(null)}>
      <div className="row spread">
        <h1>{title}</h1>
        <div className={`row ${styles.controls}`}>
          {children}
          <ServiceSelect chosen={chosen} onChange={(service) => view.choose({ service })} />
          {hasBudget && (
            <Select
              label="Budget"
              value={view.budget}
              none="Service's budget"
              options={PRESET_NAMES.map((name) => [name, budgetLabel(PRESETS[name])])}
              onChange={(budget) => view.choose({ budget })}
            />
          )}
          <Select
            label="Time range"
            value={view.range}
            none={view.range ? undefined : "Fixed range"}
            options={Object.entries(RANGES).map(([name, { label }]) => [name as RangeName, label])}
            onChange={(range) => view.choose({ range, from: null, to: null, _from: null, _to: null })}
          />
          {toggle("times", "Exact times")}
          {toggle("filter", "Filter")}
        </div>
      </div>
      {open === "filter" && <FilterForm onDone={() => setOpen(null)} />}
      {open === "times" && <TimesForm onDone={() => setOpen(null)} />}
      {(chips.length > 0 || !view.range || view.timeZone) && (
        <div role="group" aria-label="Active filters" className={`row ${styles.controls}`}>
          {!view.range && (
            <Chip onRemove={() => view.choose({ from: null, to: null })}>
              {`${end(from, "The start")} to ${end(to, "now")}`}
            </Chip>
          )}
          {view.timeZone && <Chip onRemove={() => view.choose({ timeZone: null })}>{`Times in ${view.timeZone}`}</Chip>}
          {chips.map(([name, values]) => (
            <Chip key={name} onRemove={() => view.choose({ [name]: null })}>
              {conditionLabel(name, values)}
            </Chip>
          ))}
        </div>
      )}
    </div>
  );
}

export const Chip = ({ children, onRemove }: { children: string; onRemove: () => void }): ReactNode => (
  <button type="button" className={styles.chip} aria-label={`Remove ${children}`} onClick={onRemove}>
    {children} <span aria-hidden>✕</span>
  </button>
);

function FilterForm({ onDone }: { onDone: () => void }): ReactNode {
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

function TimesForm({ onDone }: { onDone: () => void }): ReactNode {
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

export function NoMatches(): ReactNode {
  const view = useView();
  return (
    <Empty>
      <p>No turns match this range and these filters.</p>
      <button onClick={() => view.choose({ ...without(view.conditions), ...ALL_TIME })}>Show all turns</button>
    </Empty>
  );
}
