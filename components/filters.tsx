import type { ReactNode } from "react";
import { PRESET_NAMES, PRESETS } from "../lib/figures/budget";
import { budgetLabel } from "../lib/wording";
import { Empty } from "./panel";
import { useApi } from "./use-api";
import { RANGES, useView, type RangeName } from "./use-view";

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
      style={{ maxWidth: 240 }}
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

export function PageHeading({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  const view = useView();
  const { service, budget } = view.chosen;
  const services = new Set([...(useApi("status").data?.services ?? []), ...(service ? [service] : [])]);
  return (
    <div className="row spread">
      <h1>{title}</h1>
      <div className="row" style={{ gap: 8 }}>
        {children}
        <Select
          label="Service"
          value={service}
          none="All services"
          options={[...services].map((name) => [name, name])}
          onChange={(name) => view.choose({ service: name })}
        />
        <Select
          label="Budget"
          value={budget}
          none="Service's budget"
          options={PRESET_NAMES.map((name) => [name, budgetLabel(PRESETS[name])])}
          onChange={(name) => view.choose({ budget: name })}
        />
        <Select
          label="Time range"
          value={view.range}
          none={view.range ? undefined : "Fixed range"}
          options={Object.entries(RANGES).map(([name, { label }]) => [name as RangeName, label])}
          onChange={(range) => view.choose({ range, from: null, to: null })}
        />
      </div>
    </div>
  );
}

export function NoMatches(): ReactNode {
  const view = useView();
  const everything = {
    range: "all",
    from: null,
    to: null,
    service: null,
    outcome: null,
    conversationId: null,
  } as const;
  return (
    <Empty>
      <p>No turns match this range and these filters.</p>
      <button onClick={() => view.choose(everything)}>Show all turns</button>
    </Empty>
  );
}
