/** One JSON object: the fields of `head`, then `turns`. A turn a line, since many would not fit in one string. */
export function printWithTurns(head: object, turns: readonly object[]): void {
  process.stdout.write(`${JSON.stringify(head).slice(0, -1)},"turns":[`);
  turns.forEach((turn, position) => process.stdout.write(`${position > 0 ? "," : ""}\n${JSON.stringify(turn)}`));
  process.stdout.write("\n]}\n");
}
