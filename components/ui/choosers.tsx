import { X } from "lucide-react";
import type { ReactNode } from "react";
import { serviceLabel } from "../../lib/overview/now";
import { useApi } from "../hooks/use-api";
import styles from "./choosers.module.css";
import { zoneNames } from "./zones";

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value | null;
  options: (readonly [value: Value, label: string])[];
}

interface SelectProps<Value extends string> extends ChoiceProps<Value> {
  /** The label of choosing nothing, if that is allowed. */
  none?: string;
  onChange: (value: Value | null) => void;
}

/** An empty name, as of an unnamed service, is a choice like any other. */
const EMPTY = "\u2205";

export function Select<Value extends string>({ label, value, none, options, onChange }: SelectProps<Value>): ReactNode {
  const choose = (chosen: string): void => onChange(options.find(([one]) => (one || EMPTY) === chosen)?.[0] ?? null);
  return (
    <select
      aria-label={label}
      value={value === null ? "" : value || EMPTY}
      onChange={({ target }) => choose(target.value)}
    >
      {none !== undefined && <option value="">{none}</option>}
      {options.map(([option, text]) => (
        <option key={option} value={option || EMPTY}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** A choice among few, all in sight. */
export function Segments<Value extends string>(
  props: ChoiceProps<Value> & { onChange: (value: Value) => void },
): ReactNode {
  return (
    <div role="group" aria-label={props.label} className={styles.segments}>
      {props.options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === props.value} onClick={() => props.onChange(option)}>
          {text}
        </button>
      ))}
    </div>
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
      options={[...services].map((name) => [name, serviceLabel(name)])}
      onChange={onChange}
    />
  );
}

export const ZoneSelect = (props: Pick<SelectProps<string>, "label" | "value" | "onChange">): ReactNode => (
  <Select {...props} none="This browser's time zone" options={zoneNames(props.value).map((name) => [name, name])} />
);

export const Chip = ({ children, onRemove }: { children: string; onRemove: () => void }): ReactNode => (
  <button type="button" className={styles.chip} aria-label={`Remove ${children}`} onClick={onRemove}>
    {children} <X />
  </button>
);
