import { useId, type ReactNode } from "react";
import { durationMs } from "../../lib/base/duration";
import { conditionLabel, dimensionLabel } from "../../lib/base/wording";
import { useApi } from "../hooks/use-api";
import { Chip, Select, ServiceSelect } from "../ui/choosers";
import { filterOf, type Draft } from "./draft";
import styles from "./slo.module.css";

interface Props {
  draft: Pick<Draft, "filter" | "typed">;
  onChange: (change: Partial<Draft>) => void;
}

/** A service is one choice. Any other dimension, or a value that has not been seen yet, takes a few more. */
export function FilterFields({ draft, onChange }: Props): ReactNode {
  const listId = useId();
  const { filter, typed } = draft;
  const [isAdding, { name, value }] = [typed !== null, typed ?? { name: null, value: "" }];
  const seen = useApi("dimensions", { lastMs: durationMs("7d") }, { refresh: "calm", enabled: isAdding });
  const dimensions = seen.data?.dimensions ?? [];
  const set = (dimension: string, values: string[]): void => {
    const entries = Object.entries({ ...filter, [dimension]: values });
    onChange({ filter: Object.fromEntries(entries.filter(([, some]) => some.length > 0)) });
  };
  const add = (): void => {
    if (name && value.trim()) onChange({ filter: filterOf(draft), typed: null });
  };
  const chips = Object.entries(filter).filter(([dimension, values]) => dimension !== "service" || values.length > 1);
  return (
    <fieldset className={styles.field}>
      <legend>Which turns</legend>
      <div className="row tight">
        <ServiceSelect
          chosen={filter.service ?? []}
          onChange={(service) => set("service", service === null ? [] : [service])}
        />
        <button
          type="button"
          aria-expanded={isAdding}
          onClick={() => onChange({ typed: isAdding ? null : { name, value } })}
        >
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
            onChange={(chosen) => onChange({ typed: { name: chosen, value } })}
          />
          <input
            aria-label="Value"
            placeholder="Value"
            list={listId}
            value={value}
            onChange={(event) => onChange({ typed: { name, value: event.target.value } })}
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
