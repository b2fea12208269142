import { useId, useState, type ReactNode } from "react";
import { durationMs } from "../../lib/duration";
import { conditionLabel, dimensionLabel } from "../../lib/wording";
import { Chip, Select, ServiceSelect } from "../choosers";
import { useApi } from "../use-api";
import type { Draft } from "./draft";
import styles from "./slo.module.css";

interface Props {
  filter: Draft["filter"];
  onChange: (filter: Draft["filter"]) => void;
}

/** A service is one choice. Any other dimension, or a value that has not been seen yet, takes a few more. */
export function FilterFields({ filter, onChange }: Props): ReactNode {
  const listId = useId();
  const [isAdding, setIsAdding] = useState(false);
  const [name, setName] = useState<string | null>(null);
  const [value, setValue] = useState("");
  const seen = useApi("dimensions", { lastMs: durationMs("7d") }, { refresh: "calm", enabled: isAdding });
  const dimensions = seen.data?.dimensions ?? [];
  const valuesOf = (dimension: string): string[] => (Object.hasOwn(filter, dimension) && filter[dimension]) || [];
  const set = (dimension: string, values: string[]): void =>
    onChange(
      Object.fromEntries(Object.entries({ ...filter, [dimension]: values }).filter(([, some]) => some.length > 0)),
    );
  const add = (): void => {
    if (!name || !value.trim()) return;
    set(name, [...new Set([...valuesOf(name), value.trim()])]);
    setValue("");
    setIsAdding(false);
  };
  const chips = Object.entries(filter).filter(([dimension, values]) => dimension !== "service" || values.length > 1);
  return (
    <fieldset className={styles.field}>
      <legend>Which turns</legend>
      <div className={`row ${styles.buttons}`}>
        <ServiceSelect
          chosen={filter.service ?? []}
          onChange={(service) => set("service", service === null ? [] : [service])}
        />
        <button type="button" aria-expanded={isAdding} onClick={() => setIsAdding(!isAdding)}>
          Filter
        </button>
        {chips.map(([dimension, values]) => (
          <Chip key={dimension} onRemove={() => set(dimension, [])}>
            {conditionLabel(dimension, values)}
          </Chip>
        ))}
      </div>
      {isAdding && (
        <div className={styles.adding}>
          <Select
            label="Dimension"
            value={name}
            none="Dimension"
            options={[
              ...new Set(["service", "version", "environment", "region", ...dimensions.map((one) => one.name)]),
            ].map((dimension) => [dimension, dimensionLabel(dimension)])}
            onChange={setName}
          />
          <input
            aria-label="Value"
            placeholder="Value"
            list={listId}
            value={value}
            onChange={(event) => setValue(event.target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter") return;
              event.preventDefault();
              add();
            }}
          />
          <datalist id={listId}>
            {dimensions
              .find((dimension) => dimension.name === name)
              ?.values.map((known) => (
                <option key={known.value} value={known.value} />
              ))}
          </datalist>
          <button type="button" disabled={!name || !value.trim()} onClick={add}>
            Add
          </button>
        </div>
      )}
    </fieldset>
  );
}
