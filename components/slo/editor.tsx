import { useState, type ReactNode } from "react";
import { durationMs } from "../../lib/base/duration";
import { STAGE_LABELS } from "../../lib/base/wording";
import { INDICATOR_TYPES, type DefinedSlo } from "../../lib/slo/slo";
import { formatLength, INDICATOR_LABELS, INDICATOR_MEANINGS } from "../../lib/slo/wording";
import { STAGES, type Stage } from "../../lib/turns/turn";
import { fetchApi, useApi } from "../hooks/use-api";
import { useChange } from "../hooks/use-change";
import { dimensionsIn, useView } from "../hooks/use-view";
import { Empty, Failure, Panel } from "../ui/panel";
import { blankDraft, draftOf, measureOf, suggestedName, USUAL_MS, type Draft } from "./draft";
import { FilterFields } from "./filter-fields";
import { Preview } from "./preview";
import styles from "./slo.module.css";

const WINDOWS = ["1h", "1d", "7d", "14d", "28d", "30d", "90d"];

interface FieldsProps {
  draft: Draft;
  onChange: (change: Partial<Draft>) => void;
}

function MeasureFields({ draft, onChange }: FieldsProps): ReactNode {
  const chooseType = (type: Draft["type"]): void => onChange({ type, threshold: String(USUAL_MS[type] ?? "") });
  return (
    <>
      <div className={styles.field}>
        <div className={styles.pair}>
          <label>
            Indicator
            <select autoFocus value={draft.type} onChange={(event) => chooseType(event.target.value as Draft["type"])}>
              {INDICATOR_TYPES.map((type) => (
                <option key={type} value={type}>
                  {INDICATOR_LABELS[type]}
                </option>
              ))}
            </select>
          </label>
          {draft.type === "stage" && (
            <label>
              Stage
              <select value={draft.stage} onChange={(event) => onChange({ stage: event.target.value as Stage })}>
                {STAGES.map((stage) => (
                  <option key={stage} value={stage}>
                    {STAGE_LABELS[stage]}
                  </option>
                ))}
              </select>
            </label>
          )}
        </div>
        <small>{INDICATOR_MEANINGS[draft.type]}</small>
      </div>
      <div className={styles.pair}>
        <label>
          Objective, %
          <input
            inputMode="decimal"
            value={draft.percent}
            onChange={(event) => onChange({ percent: event.target.value })}
          />
        </label>
        {draft.type in USUAL_MS && (
          <label>
            Threshold, ms
            <input
              inputMode="numeric"
              value={draft.threshold}
              onChange={(event) => onChange({ threshold: event.target.value })}
            />
          </label>
        )}
        <label>
          Window
          <select value={draft.window} onChange={(event) => onChange({ window: event.target.value })}>
            {[...new Set([...WINDOWS, draft.window])].map((window) => (
              <option key={window} value={window}>
                {formatLength(durationMs(window))}
              </option>
            ))}
          </select>
        </label>
      </div>
    </>
  );
}

/** `known` is undefined until the channels have been fetched. */
function AlertFields({
  draft,
  onChange,
  known,
  chosen,
}: FieldsProps & { known?: string[]; chosen: string[] }): ReactNode {
  const toggle = (name: string, isOn: boolean): void =>
    onChange({ channels: isOn ? [...chosen, name] : chosen.filter((other) => other !== name) });
  return (
    <fieldset className={styles.field}>
      <legend>When it is at risk</legend>
      <label className={styles.choice}>
        <input type="radio" name="goal" checked={!draft.goal} onChange={() => onChange({ goal: false })} />
        Alert, with a page or a ticket
      </label>
      {!draft.goal && (
        <div className={`row ${styles.channels}`}>
          {[...new Set([...(known ?? []), ...chosen])].map((name) => (
            <label key={name} className={styles.choice}>
              <input
                type="checkbox"
                checked={chosen.includes(name)}
                onChange={(event) => toggle(name, event.target.checked)}
              />
              {name}
            </label>
          ))}
          {known && chosen.length === 0 && (
            <small>
              {known.length === 0 ? "The configuration file has no channel" : "No channel is chosen"}, so its alerts
              will show only in the dashboard.
            </small>
          )}
        </div>
      )}
      <label className={styles.choice}>
        <input type="radio" name="goal" checked={draft.goal} onChange={() => onChange({ goal: true })} />
        Only track it, as a goal
      </label>
    </fieldset>
  );
}

interface Props {
  /** The SLO to change or to copy. */
  start: DefinedSlo | undefined;
  isNew: boolean;
  /** With the name that was saved, if any. */
  onClose: (saved: string | null) => void;
}

export function SloEditor({ start, isNew, onClose }: Props): ReactNode {
  const dimensions = dimensionsIn(useView());
  const [draft, setDraft] = useState(() =>
    start ? { ...draftOf(start), ...(isNew && { name: null }) } : blankDraft(dimensions),
  );
  const [revision] = useState(start?.revision);
  const onChange = (change: Partial<Draft>): void => setDraft((before) => ({ ...before, ...change }));
  // Fixed when the editor opens, or saving would number the name while the next page loads.
  const [taken] = useState(useApi("slos", {}, { refresh: "calm" }).data?.slos.map(({ name }) => name) ?? []);
  const known = useApi("channels", {}, { refresh: "calm" }).data?.channels.flatMap(({ name, type }) =>
    type ? [name] : [],
  );
  const chosen = draft.channels ?? known ?? [];
  const name = draft.name ?? suggestedName(draft, taken);
  const { measure, mistake } = measureOf(draft);
  const save = useChange(() => {
    const body = { ...measure, name, goal: draft.goal, channels: chosen };
    return isNew
      ? fetchApi("createSlo", {}, { body })
      : fetchApi("editSlo", { id: name }, { body: { ...body, revision } });
  });
  return (
    <>
      <h1 className={styles.title}>{isNew ? "New SLO" : `Edit ${name}`}</h1>
      <div className={styles.editor}>
        <Panel title="What is promised">
          <form
            aria-label="SLO"
            className={`stack ${styles.form}`}
            onSubmit={(event) => {
              event.preventDefault();
              if (measure) save.mutate(undefined, { onSuccess: (saved) => onClose(saved.name) });
            }}
          >
            <MeasureFields {...{ draft, onChange }} />
            {mistake && (
              <p role="alert" className="bad">
                {mistake}
              </p>
            )}
            <FilterFields {...{ draft, onChange }} />
            <AlertFields {...{ draft, onChange, known, chosen }} />
            {isNew && (
              <label>
                Name
                <input
                  required
                  maxLength={100}
                  value={name}
                  onChange={(event) => onChange({ name: event.target.value })}
                />
              </label>
            )}
            <Failure what="Not saved" error={save.error} />
            <div className="row tight">
              <button className="primary" disabled={!measure || save.isPending || save.isSuccess}>
                Save
              </button>
              <button type="button" onClick={() => onClose(null)}>
                Cancel
              </button>
            </div>
          </form>
        </Panel>
        {measure ? (
          <Preview measure={measure} isGoal={draft.goal} onChange={onChange} />
        ) : (
          <Panel title="How it would have done">
            <Empty>This shows once the objective and the threshold can be read.</Empty>
          </Panel>
        )}
      </div>
    </>
  );
}
