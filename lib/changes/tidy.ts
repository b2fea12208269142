// Makes one episode of those that the search found in pieces, and drops those that only echo another.
import { haveSameCause, type Episode } from "./episode";
import { LEAST_SIZE, relativeSize } from "./size";
import { alongside, isSameValue, placeOf, without, type Rows } from "./turn-table";

const LEAST_GAP = 30;
/** A value alone gives way to a pair that holds it only if it was seen for this much less time. */
const SHORTER = 0.6;

function isInside(inner: Episode, outer: Episode): boolean {
  return inner.within !== null && (inner.within === outer || isInside(inner.within, outer));
}

/** One change can be found in pieces, as when a larger one came and went in the middle of it. */
function joinPieces(episodes: readonly Episode[], history: Rows): Episode[] {
  const joined: Episode[] = [];
  for (const episode of episodes.toSorted((a, b) => (a.during[0] ?? 0) - (b.during[0] ?? 0))) {
    const earlier = joined.find((other) => {
      if (other.threshold.sign !== episode.threshold.sign || !haveSameCause(other.blame, episode.blame)) return false;
      const gap = placeOf(history, episode.during[0] ?? 0) - placeOf(history, other.during.at(-1) ?? 0);
      const turns = alongside(history, other.during).length + alongside(history, episode.during).length;
      return !isInside(episode, other) && gap <= Math.max(turns / 10, LEAST_GAP);
    });
    if (!earlier) joined.push(episode);
    else {
      earlier.during = [...new Set([...earlier.during, ...episode.during])].sort((a, b) => a - b);
      earlier.lasts ||= episode.lasts;
      // A piece inside another episode was held against that one's turns.
      if (earlier.within && !episode.within)
        Object.assign(earlier, { usual: episode.usual, threshold: episode.threshold });
    }
  }
  return joined;
}

/** One that was found before another may be no more than that other's turns, or their ending. */
function standsAlone(episode: Episode, all: readonly Episode[]): boolean {
  const { signal, threshold, during, usual } = episode;
  const later =
    threshold.sign < 0
      ? all.filter((other) => other.threshold.sign > 0 && !isInside(episode, other))
      : all.slice(all.indexOf(episode) + 1).filter((other) => other.threshold.sign > 0 && other.blame);
  if (later.length === 0) return true;
  const [own, before] = [during, usual].map((rows) =>
    without(signal.table, rows, ...later.map((other) => other.during)),
  );
  if (!own?.length || !before?.length) return own?.length !== 0;
  return (
    relativeSize(signal, own, before, threshold.sign) >= LEAST_SIZE.step / (threshold.sign < 0 ? 1 : 2) &&
    (episode.blame !== null || own.length >= during.length / 4)
  );
}

/** A value and a pair that holds it, found at one time, are one cause. So are an improvement and its second half. */
function isEchoOf(episode: Episode, other: Episode): boolean {
  const { signal, threshold, during, blame } = episode;
  if (other === episode || !other.blame || other.threshold.sign !== threshold.sign) return false;
  if (!blame) {
    const isAfter = threshold.sign < 0 && (other.during[0] ?? 0) < (during[0] ?? 0);
    return isAfter && relativeSize(signal, during, other.during, -1) < LEAST_SIZE.step;
  }
  const sharesValue = blame.values.some((value) => other.blame?.values.some((one) => isSameValue(value, one)));
  const spanOf = (rows: Rows): number => (rows.at(-1) ?? 0) - (rows[0] ?? 0);
  const isWithin =
    alongside(during, other.during).length >= 0.8 * during.length &&
    spanOf(during) < (blame.values.length > 1 ? 1 / SHORTER : SHORTER) * spanOf(other.during);
  return sharesValue && isWithin && blame.values.length !== other.blame.values.length && !other.lasts;
}

/** An improvement back to the old level, inside trouble that seemed to last, is only the end of that trouble. */
function endsOuter({ signal, threshold, during, lasts, within }: Episode): boolean {
  if (threshold.sign > 0 || !lasts || !within || within.threshold.sign < 0 || within.isRoutine) return false;
  if (relativeSize(signal, during, within.usual, 1) >= LEAST_SIZE.step) return false;
  Object.assign(within, { lasts: false, during: without(signal.table, within.during, during) });
  return true;
}

/** `found` is in the order of the search. */
export function tidied(found: readonly Episode[], history: Rows): Episode[] {
  const episodes = found.filter((episode) => !endsOuter(episode));
  const joined = joinPieces(
    episodes.filter((episode) => standsAlone(episode, episodes)),
    history,
  );
  return joined.filter((episode) => !joined.some((other) => isEchoOf(episode, other)));
}
