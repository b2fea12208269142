/** The first piece may end at a comma once it is this long, so that speech starts sooner. */
const SHORTEST_CLAUSE = 20;
/** Text with no punctuation is cut at a space after this many characters. */
const LONGEST_PIECE = 200;

// Punctuation counts only once a space follows it, which keeps "3.50", "1,000" and "9:30" whole.
const BREAK = /\n|([.!?,;:])["'’”)*_`]*(?=\s)|(?<=[^\d\s])(?= [^\d\s])/g;
const NO_SENTENCE_END = /(\b(Mrs?|Ms|Dr|St|Prof|vs|approx|[A-Z]|[a-z]\.[a-z])|(^|\n)\s*\d+)\.$/;
/** These end a sentence or not by what comes next: "No. 5", "12 May, 2026", "10, 20". */
const MAY_RUN_INTO_NUMBER = /(\bNo\.|[,:])$/;
const OPEN_LINK = /\[[^\]]*$|\]\([^)]*$/;

const MARKDOWN: [RegExp, string][] = [
  [/^\s*(```|~~~).*$|^[\s|:*_-]+$/gm, ""],
  [/!?\[([^\]]*)\]\([^)]*\)/g, "$1"],
  [/^\s*(#{1,6}|[-+*>]|\d{1,2}[.)])\s+/gm, ""],
  [/(?<=\d)\*(?=\d)/g, " * "],
  // A lone star between spaces is arithmetic, and an underscore inside a word belongs to it.
  [/(?<=\S)\*+|\*+(?=\S)|(?<![\p{L}\d])_+|_+(?![\p{L}\d])|`+|~~/gu, ""],
  [/[\s|]+/g, " "],
];

export const speakable = (text: string): string =>
  MARKDOWN.reduce((plain, [pattern, replacement]) => plain.replace(pattern, replacement), text).trim();

/** Cuts a model's stream of text into pieces that a synthesiser can say. */
export class Chunker {
  #text = "";
  #isFirst = true;

  push(text: string): string[] {
    this.#text += text;
    const pieces: string[] = [];
    for (let end = this.#firstBreak(); end !== undefined; end = this.#firstBreak()) pieces.push(...this.#take(end));
    return pieces;
  }

  flush(): string[] {
    return this.#take(this.#text.length);
  }

  #firstBreak(): number | undefined {
    for (const { 0: mark, 1: punctuation, index } of this.#text.matchAll(BREAK)) {
      const end = index + mark.length;
      if (mark === "\n" || this.#breaksAt(end, punctuation)) return end;
    }
    return undefined;
  }

  #breaksAt(end: number, punctuation: string | undefined): boolean {
    if (punctuation === undefined) return end >= LONGEST_PIECE;
    const [before, after] = [this.#text.slice(0, end), this.#text.slice(end)];
    if (OPEN_LINK.test(before) || NO_SENTENCE_END.test(before)) return false;
    if (MAY_RUN_INTO_NUMBER.test(before) && /^\s*(\d|$)/.test(after)) return false;
    return ".!?".includes(punctuation) || (this.#isFirst && end >= SHORTEST_CLAUSE);
  }

  #take(end: number): string[] {
    const piece = speakable(this.#text.slice(0, end));
    this.#text = this.#text.slice(end);
    if (!/[\p{L}\d]/u.test(piece)) return [];
    this.#isFirst = false;
    return [piece];
  }
}
