import type { ReactNode } from "react";
import { useApi } from "../hooks/use-api";
import styles from "../shell/filters.module.css";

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

export const Chip = ({ children, onRemove }: { children: string; onRemove: () => void }): ReactNode => (
  <button type="button" className={styles.chip} aria-label={`Remove ${children}`} onClick={onRemove}>
    {children} <span aria-hidden>✕</span>
  </button>
);
