import { printable } from "./terminal";

const LONGEST_QUOTE = 120;

/** Shows text that came from spans. */
export type Quote = (text: string, longest?: number) => string;

export const plain: Quote = (text, longest = LONGEST_QUOTE) =>
  printable(text.length > longest ? `${text.slice(0, longest)}…` : text);

/** Inside a code span nothing is a link, a mention or HTML. Its fence is longer than any run of backticks in it. */
export const code: Quote = (text, longest) => {
  const shown = plain(text, longest);
  const fence = "`".repeat(Math.max(0, ...(shown.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence} ${shown} ${fence}`;
};
