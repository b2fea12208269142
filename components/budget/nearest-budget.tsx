import type { ReactNode } from "react";
import { budgetLabel } from "../../lib/base/wording";
import { PRESETS, type PresetName } from "../../lib/budget/budget";
import { useView } from "../hooks/use-view";

/** A screen that is all red says nothing, so a looser preset is offered, for this view only. */
export function NearestBudget({ preset }: { preset: PresetName | null }): ReactNode {
  const view = useView();
  if (!preset) return null;
  return (
    <div className="row">
      <span className="muted">Most turns are over this budget, so it tells little apart.</span>
      <button onClick={() => view.choose({ budget: preset })}>
        Use the nearest budget: {budgetLabel(PRESETS[preset])}
      </button>
    </div>
  );
}
