import { useState, type ReactNode } from "react";
import { recordOf } from "../../lib/base/collections";
import { budgetLabel, formatMs } from "../../lib/base/wording";
import {
  budgetSettingSchema,
  headroomMs,
  PRESET_NAMES,
  PRESETS,
  type Budget,
  type BudgetSetting,
  type ServiceBudget,
} from "../../lib/budget/budget";
import { serviceLabel } from "../../lib/overview/now";
import { STAGES, type Stage } from "../../lib/turns/turn";
import { fetchApi } from "../hooks/use-api";
import { useChange } from "../hooks/use-change";
import { Failure } from "../ui/panel";
import { StageName } from "../ui/stage";
import styles from "./budget.module.css";

/** As typed. A stage that is left empty shares the headroom. */
type Fields = Record<Stage | "total", string>;

const fieldsOf = ({ totalMs, stagesMs }: Budget): Fields => ({
  total: String(totalMs),
  ...recordOf(STAGES, (stage) => String(stagesMs[stage] ?? "")),
});

const limitsIn = (fields: Fields): Omit<Budget, "name"> => ({
  totalMs: Number(fields.total),
  stagesMs: Object.fromEntries(STAGES.flatMap((stage) => (fields[stage] ? [[stage, Number(fields[stage])]] : []))),
});

interface Props {
  setting: ServiceBudget;
  onClose: (hasChanged: boolean) => void;
}

export function BudgetEditor({ setting: { service, budget, origin, fileBudget }, onClose }: Props): ReactNode {
  const [fields, setFields] = useState(fieldsOf(budget));
  const change = useChange((edit: BudgetSetting | null) =>
    edit ? fetchApi("editBudget", { service }, { body: { budget: edit } }) : fetchApi("resetBudget", { service }),
  );
  const save = (edit: BudgetSetting | null): void => change.mutate(edit, { onSuccess: () => onClose(true) });
  const limits = limitsIn(fields);
  const preset = PRESET_NAMES.find((name) => JSON.stringify(fieldsOf(PRESETS[name])) === JSON.stringify(fields));
  const spareMs = headroomMs(limits);
  const isValid = budgetSettingSchema.safeParse(limits).success;
  const problem =
    spareMs < 0 && limits.totalMs > 0
      ? `The stages add up to ${formatMs(-spareMs)} more than the total.`
      : "Use whole numbers of milliseconds, and a total above 0.";
  const field = (name: keyof Fields, label: ReactNode): ReactNode => (
    <label key={name}>
      {label}
      <input
        inputMode="numeric"
        autoFocus={name === "total"}
        placeholder={name === "total" ? undefined : "none"}
        value={fields[name]}
        onChange={(event) => setFields({ ...fields, [name]: event.target.value.trim() })}
      />
    </label>
  );
  return (
    <form
      aria-label={`Budget of ${serviceLabel(service)}`}
      className={`stack ${styles.editor}`}
      onKeyDown={({ key }) => key === "Escape" && onClose(false)}
      onSubmit={(event) => {
        event.preventDefault();
        if (isValid) save(preset ?? limits);
      }}
    >
      <div className="row spread">
        <h3>Budget of {serviceLabel(service)}, in milliseconds</h3>
        <div role="group" aria-label="Presets" className="row tight">
          {PRESET_NAMES.map((name) => (
            <button
              key={name}
              type="button"
              aria-pressed={name === preset}
              onClick={() => setFields(fieldsOf(PRESETS[name]))}
            >
              {budgetLabel(PRESETS[name])}
            </button>
          ))}
        </div>
      </div>
      <div className={styles.fields}>
        {field("total", <strong>Total</strong>)}
        {STAGES.map((stage) => field(stage, <StageName stage={stage} />))}
      </div>
      <p role="status" className={isValid ? "muted" : "bad"}>
        {isValid
          ? `The stages left empty share ${formatMs(spareMs)}. A saved budget holds for everyone, and for past turns too.`
          : problem}
      </p>
      <Failure what="Not saved" error={change.error} />
      <div className="row tight">
        <button className="primary" disabled={!isValid || change.isPending}>
          Save
        </button>
        <button type="button" onClick={() => onClose(false)}>
          Cancel
        </button>
        {origin === "edited" && (
          <button type="button" disabled={change.isPending} onClick={() => save(null)}>
            {fileBudget ? `Go back to the file's ${formatMs(fileBudget.totalMs)}` : "Remove the budget"}
          </button>
        )}
      </div>
    </form>
  );
}
