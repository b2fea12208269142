import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { dimensionLabel } from "../../lib/base/wording";
import { useApi } from "../hooks/use-api";
import { RANGES, useView, type Change, type View } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { momentOf, wallTimeOf } from "../ui/time";
import styles from "./analysis.module.css";

type Likely = ReplyOf<"likelyPairs">["pairs"];
export type Pair = Pick<Likely[number], "name" | "baseline" | "candidate">;

/** No dimension's name starts like this. */
const PERIODS = "_periods";

/** The two values to compare, or null for two periods. Until someone chooses, the likeliest pair. */
export function pairIn(view: View, likely: Likely): Pair | null {
  const name = view.get("_by");
  if (name === PERIODS) return null;
  if (name) return { name, baseline: view.get("_baseline") ?? "", candidate: view.get("_candidate") ?? "" };
  return likely.find(({ services }) => services === null) ?? null;
}

export const comparing = (pair: Pair | null): Change => ({
  _by: pair?.name ?? PERIODS,
  _baseline: pair?.baseline ?? null,
  _candidate: pair?.candidate ?? null,
  _baselineFrom: null,
});

export function PairPicker({ pair, likely }: { pair: Pair | null; likely: Likely }): ReactNode {
  const view = useView();
  const all = useApi("dimensions", { ...view.filter, ...(pair && { [pair.name]: null }) }, { refresh: "calm" });
  const dimensions = all.data?.dimensions ?? [];
  const valuesOf = (name: string): string[] =>
    dimensions.find((dimension) => dimension.name === name)?.values.map(({ value }) => value) ?? [];
  const pickDimension = (name: string | null): void => {
    const [baseline = "", candidate = ""] = valuesOf(name ?? "");
    view.choose(comparing(name ? { name, baseline, candidate } : null));
  };
  const valueSelect = (label: string, side: "baseline" | "candidate", chosen: Pair): ReactNode => (
    <Select
      label={label}
      value={chosen[side] || null}
      none="none"
      options={[...new Set([...valuesOf(chosen.name), chosen[side]])].filter(Boolean).map((value) => [value, value])}
      onChange={(value) => view.choose(comparing({ ...chosen, [side]: value ?? "" }))}
    />
  );
  // The release before may have stopped taking calls before the range began.
  const looksBack =
    view.range !== null && !["30d", "all"].includes(view.range) && !likely.some(({ name }) => name === "version");
  const month = useApi(
    "likelyPairs",
    { ...view.filter, lastMs: RANGES["30d"].lastMs },
    { refresh: "calm", enabled: looksBack },
  );
  const earlier = looksBack && !month.isPlaceholderData && month.data?.pairs.find(({ name }) => name === "version");
  const isChosen = (other: Pair): boolean =>
    other.name === pair?.name &&
    [other.baseline, other.candidate].every((value) => value === pair.baseline || value === pair.candidate);
  return (
    <div className="row spread">
      <div role="group" aria-label="Groups" className="row tight">
        <Select
          label="Compare by"
          value={pair?.name ?? null}
          none="Two periods"
          options={[...new Set([...dimensions.map(({ name }) => name), ...(pair ? [pair.name] : [])])].map((name) => [
            name,
            dimensionLabel(name),
          ])}
          onChange={pickDimension}
        />
        {pair ? (
          <>
            {valueSelect("Candidate", "candidate", pair)}
            <span className="muted">against</span>
            {valueSelect("Baseline", "baseline", pair)}
            <button
              onClick={() => view.choose(comparing({ ...pair, baseline: pair.candidate, candidate: pair.baseline }))}
            >
              Swap
            </button>
          </>
        ) : (
          <BaselineStart />
        )}
        {all.error && <span className="bad">{all.error.message}</span>}
      </div>
      <div role="group" aria-label="Likely pairs" className={`row tight ${styles.likely}`}>
        {earlier && (
          <button
            onClick={() => view.choose({ ...comparing(earlier), service: earlier.services ?? undefined, range: "30d" })}
          >
            <span className="muted">Latest releases, over 30 days</span> {earlier.candidate} · {earlier.baseline}
          </button>
        )}
        {likely.map((other) => (
          <button
            key={other.name}
            aria-pressed={isChosen(other)}
            onClick={() => view.choose({ ...comparing(other), service: other.services ?? undefined })}
          >
            <span className="muted">{other.name === "version" ? "Latest releases" : dimensionLabel(other.name)}</span>{" "}
            {other.candidate} · {other.baseline}
          </button>
        ))}
        <button aria-pressed={!pair && !view.get("_baselineFrom")} onClick={() => view.choose(comparing(null))}>
          This period and the last
        </button>
      </div>
    </div>
  );
}

function BaselineStart(): ReactNode {
  const view = useView();
  const startMs = Date.parse(view.get("_baselineFrom") ?? "");
  const apply = (form: FormData): void => {
    const ms = momentOf(form.get("start") as string, view.timeZone);
    view.choose({ ...comparing(null), _baselineFrom: Number.isNaN(ms) ? null : new Date(ms).toISOString() });
  };
  return (
    <form key={startMs} className="row tight" action={apply}>
      <label>
        <span className="muted">Baseline: the period before, or one that starts at</span>{" "}
        <input
          name="start"
          type="datetime-local"
          step="any"
          defaultValue={Number.isNaN(startMs) ? undefined : wallTimeOf(startMs, view.timeZone)}
        />
      </label>
      <button>Compare</button>
    </form>
  );
}
