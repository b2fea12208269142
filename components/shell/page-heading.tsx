import { Clock, ListFilter } from "lucide-react";
import { usePathname } from "next/navigation";
import { useState, type ReactNode } from "react";
import { LIST_CONDITION_NAMES } from "../../lib/api/filter";
import { budgetLabel, conditionLabel } from "../../lib/base/wording";
import { budgetFrom, PRESET_NAMES } from "../../lib/budget/budget";
import { NO_SELECTION } from "../charts/selection";
import { SelectionBar } from "../charts/selection-bar";
import { RANGES, useView, type Change, type RangeName, type View } from "../hooks/use-view";
import { Chip, Select, ServiceSelect } from "../ui/choosers";
import { formatMoment, formatStretch, zoneLabel } from "../ui/time";
import { CopyLink } from "./copy-link";
import { FilterForm, TimesForm } from "./filter-forms";
import styles from "./heading.module.css";

interface PageHeadingProps {
  title: string;
  /** The page compares figures with a budget, so one can be picked. */
  hasBudget?: boolean;
  /** What the page chose by itself: a copied link keeps it. */
  pins?: Change;
  /** What no longer holds for another service. */
  resets?: Change;
  /** The page's own controls. */
  children?: ReactNode;
}

export function describeRange(view: View): string {
  if (view.range) return RANGES[view.range].label;
  const [from, to] = ["from", "to"].map((name) => Date.parse(view.get(name) ?? "") || null);
  if (from && to) return formatStretch(from, to, view.timeZone);
  return from
    ? `Since ${formatMoment(from, view.timeZone)}`
    : to
      ? `Until ${formatMoment(to, view.timeZone)}`
      : "Fixed range";
}

export function PageHeading({ title, hasBudget, pins, resets, children }: PageHeadingProps): ReactNode {
  const view = useView();
  const isList = /^\/(turns|conversations)\//.test(usePathname());
  const [open, setOpen] = useState<"filter" | "times" | null>(null);
  const chosen = view.conditions.find(([name]) => name === "service")?.[1] ?? [];
  const chips = view.conditions.filter(
    ([name, values]) => (name !== "service" || values.length > 1) && (isList || !LIST_CONDITION_NAMES.includes(name)),
  );
  const budgets = [...PRESET_NAMES, ...(typeof view.budget === "number" ? [view.budget] : [])];
  const moving = { from: null, to: null, ...NO_SELECTION };
  const toggle = (name: NonNullable<typeof open>, label: string, content: ReactNode): ReactNode => (
    <button
      aria-label={label}
      title={label}
      aria-expanded={open === name}
      onClick={() => setOpen(open === name ? null : name)}
    >
      {content}
    </button>
  );
  return (
    <div className={`stack tight ${styles.heading}`} onKeyDown={({ key }) => key === "Escape" && setOpen(null)}>
      <div className="row spread">
        <h1>{title}</h1>
        <div className={`row tight ${styles.controls}`}>
          <ServiceSelect chosen={chosen} onChange={(service) => view.choose({ service, ...resets })} />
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
            none={view.range ? undefined : view.get("_paused") ? "Paused by the selection" : "Fixed range"}
            options={Object.entries(RANGES).map(([name, { label }]) => [name as RangeName, label])}
            onChange={(range) => view.choose({ range, ...moving })}
          />
          {toggle(
            "times",
            "Exact times and time zone",
            <>
              <Clock /> {zoneLabel(Date.parse(view.fixedRange.to) || 0, view.timeZone)}
            </>,
          )}
          {toggle(
            "filter",
            "Filter",
            <>
              <ListFilter /> <span className={styles.word}>Filter</span>
            </>,
          )}
          <CopyLink pins={pins} />
          {children}
        </div>
      </div>
      {open === "filter" && <FilterForm onDone={() => setOpen(null)} />}
      {open === "times" && <TimesForm onDone={() => setOpen(null)} />}
      {(chips.length > 0 || (!view.range && !view.get("_paused"))) && (
        <div role="group" aria-label="Active filters" className="row tight">
          {!view.range && <Chip onRemove={() => view.choose(moving)}>{describeRange(view)}</Chip>}
          {chips.map(([name, values]) => (
            <Chip key={name} onRemove={() => view.choose({ [name]: null })}>
              {conditionLabel(name, values)}
            </Chip>
          ))}
        </div>
      )}
      <SelectionBar />
    </div>
  );
}
