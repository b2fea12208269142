// Explains a stretch of time that someone selected, where the search found no change by itself.
import type { Stage } from "../turns/turn";
import { blameCoincidence, blameSameTime, usualOf, type Scene } from "./blame";
import { describeEpisode, type Found } from "./describe";
import { isBeyondLuck } from "./episodes";
import { bestThreshold } from "./exceedance";
import { isMixOfCallers, recursDaily } from "./routine";
import { failureSignal, reporting, stageSignal } from "./signal";
import { LEAST_SIZE, relativeSize } from "./size";
import { having, type Rows, type TurnTable } from "./turn-table";

const FEWEST_BEFORE = 30;

/** The stretch as a change, if it has a cause. `stage` is null for turns that got no audio. */
export function explainStretch(table: TurnTable, stage: Stage | null, stretch: Rows, quiet: Rows): Found | null {
  const signal = stage ? stageSignal(table, stage) : failureSignal(table);
  const [during, usual] = [reporting(signal.values, stretch), reporting(signal.values, quiet)];
  if (during.length === 0 || usual.length === 0) return null;
  const sceneOf = (some: Rows, others: Rows): Scene => ({
    ...{ signal, during: some, usual: others },
    threshold: bestThreshold(signal, some, others, 1),
  });
  const isNoticed = (scene: Scene): boolean => relativeSize(signal, scene.during, scene.usual, 1) >= LEAST_SIZE.step;
  const rows = [...usual, ...during].sort((a, b) => a - b);
  const shape = { lasts: false, isGradual: false };

  const blame = blameSameTime(sceneOf(during, usual));
  if (blame) {
    const isMember = having(table, blame.values);
    const own = sceneOf(during.filter(isMember), usualOf(table, usual, isMember));
    return isNoticed(own) ? describeEpisode({ ...own, ...shape, blame }, rows) : null;
  }
  // Only earlier turns can show that these got worse, and not that the later ones got better.
  const before = usual.filter((row) => row < (during[0] ?? 0));
  if (before.length < FEWEST_BEFORE) return null;
  const whole = sceneOf(during, before);
  if (!isNoticed(whole) || !isBeyondLuck(whole, during.length, 0)) return null;
  if (isMixOfCallers(whole) || recursDaily(whole, rows, 2)) return null;
  const after = usual.slice(before.length);
  return describeEpisode(
    { ...whole, ...shape, blame: blameCoincidence(whole, after.length > 0 ? after : null, rows) },
    rows,
  );
}
