import { useState, type ReactNode } from "react";
import { budgetLabel, conditionLabel } from "../../lib/base/wording";
import { budgetFrom, PRESET_NAMES } from "../../lib/budget/budget";
import { RANGES, useView, type RangeName } from "../hooks/use-view";
import { Chip, Select, ServiceSelect } from "../ui/choosers";
import { formatMoment } from "../ui/time";
import { FilterForm, TimesForm } from "./filter-forms";
import styles from "./filters.module.css";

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
  const budgets = [...PRESET_NAMES, ...(typeof view.budget === "number" ? [view.budget] : [])];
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
              value={view.budget === null ? null : String(view.budget)}
              none="Service's budget"
              options={budgets.map((choice) => [String(choice), budgetLabel(budgetFrom(choice))])}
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
