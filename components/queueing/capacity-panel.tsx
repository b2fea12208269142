import { useState, type ReactNode } from "react";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { budgetLabel, countOf } from "../../lib/base/wording";
import { PRESETS } from "../../lib/budget/budget";
import { changeTitle } from "../../lib/changes/wording";
import { plannable, replicasFor, type Capacity } from "../../lib/queueing/capacity";
import { formatLoad, loadLabel } from "../../lib/queueing/capacity-wording";
import { useView } from "../hooks/use-view";
import { Notes, Panel } from "../ui/panel";
import { formatMoment } from "../ui/time";
import { LoadChart } from "./load-chart";
import styles from "./queueing.module.css";

const COARSE_MS = 10_000;
const MOST_NAMED = 5;

export function CapacityPanel({ capacity, sentences }: { capacity: Capacity; sentences: string[] }): ReactNode {
  const view = useView();
  const { isPerReplica, turnsLeftOut, budgetMs, looser, countedEveryMs } = capacity;
  const shown = plannable(capacity);
  const [first, ...more] = sentences;
  const others = capacity.changesLeftOut
    .slice(0, MOST_NAMED)
    .map((change) => `${changeTitle(change)} from ${formatMoment(change.from, view.timeZone)}`);
  const notes = [
    !isPerReplica &&
      "No engine's replicas are known for these turns, so the load is all concurrent calls. That holds only while the number of replicas stays the same.",
    turnsLeftOut > 0 &&
      (others.length > 0
        ? `Left out: ${countOf(turnsLeftOut, "turn")}, for trouble that load did not cause. ${others.join("; ")}.`
        : `Left out: ${countOf(turnsLeftOut, "turn")} at moments when no replica was known to be ready.`),
    budgetMs === null && !looser && "These services have different budgets, and each turn is compared with its own.",
    countedEveryMs > COARSE_MS &&
      `Over this range the load is counted every ${Math.round(countedEveryMs / 1000)} s, so the turns of a shorter burst are put at the wrong load. Choose a day or less for a sharper answer.`,
  ];
  return (
    <Panel
      title="Capacity"
      about={`How the wait changes with the load. A hollow point rests on fewer than ${TURNS_FOR_P99} turns, so its P99 is simply the slowest.`}
    >
      <div className={styles.capacity}>
        <LoadChart {...shown} />
        <div className={`stack ${styles.plan}`}>
          <p>
            <strong>{first}</strong> <span className="muted">{more.join(" ")}</span>
          </p>
          <Planner {...shown} />
          {looser && (
            <button onClick={() => view.choose({ budget: looser.preset })}>
              Use {budgetLabel(PRESETS[looser.preset])} throughout
            </button>
          )}
        </div>
      </div>
      <Notes notes={notes} />
    </Panel>
  );
}

function Planner(capacity: Capacity): ReactNode {
  const view = useView();
  const { safeLoad, isPerReplica, peak, state } = capacity;
  const [typed, setTyped] = useState<string | null>(null);
  if (safeLoad === null) return null;
  const text = typed ?? view.get("_calls") ?? String(Math.ceil(peak?.calls ?? 100));
  const calls = Number(text);
  const isValid = calls > 0 && calls <= 1e9;
  const replicas = replicasFor(calls, capacity);
  const save = (): void => {
    if (typed !== null) view.choose({ _calls: typed });
    setTyped(null);
  };
  return (
    <div className="stack tight">
      <label className="row tight">
        For
        <input
          type="number"
          min={1}
          value={text}
          aria-invalid={!isValid}
          onChange={({ target }) => setTyped(target.value)}
          onBlur={save}
          onKeyDown={({ key }) => key === "Enter" && save()}
        />
        concurrent calls
      </label>
      {isValid ? (
        <>
          <output>
            {replicas === null ? `${formatLoad(calls / safeLoad)} × today's` : countOf(replicas, "replica")}
          </output>
          <p className="small">
            {state === "found"
              ? `At the breaking point of ${loadLabel(safeLoad, isPerReplica)}, with nothing to spare.`
              : `At ${loadLabel(safeLoad, isPerReplica)}, which was seen to hold. Less may do.`}
          </p>
        </>
      ) : (
        <p role="alert" className="bad">
          Enter a number of calls above 0.
        </p>
      )}
    </div>
  );
}
