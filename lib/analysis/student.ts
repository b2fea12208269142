// Student's t distribution, for whole degrees of freedom.

/** The chance of a value above `t`, by the finite series in the angle of t over the root of the degrees. */
export function studentTail(t: number, degrees: number): number {
  const angle = Math.atan(t / Math.sqrt(degrees));
  const isOdd = degrees % 2 === 1;
  let [series, term] = [0, isOdd ? Math.cos(angle) : 1];
  for (let power = isOdd ? 1 : 0; power <= degrees - 2; power += 2) {
    series += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  const within = isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
  return Math.max((1 - within) / 2, 0);
}

/** The value that is exceeded with this chance. */
export function studentLimit(tail: number, degrees: number): number {
  let [low, high] = [0, 1e6];
  while (high - low > 1e-6) {
    const middle = (low + high) / 2;
    if (studentTail(middle, degrees) > tail) low = middle;
    else high = middle;
  }
  return high;
}
