import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE } from "./convention.js";

/** Emphasis, code and strike-through marks, the middle of a link, and a heading or bullet that opens a line. */
const MARKDOWN = /\*+|_{2,}|`+|~{2,}|\]\(|\n {0,3}(?:#{1,6}|[-+]) /g;
const MAY_BE_MARKDOWN = /[*_`~\]#+-]/;
/** Enough to see a mark that straddles two pieces. */
const TAIL_LENGTH = 12;
const MOST_KEPT_CHARACTERS = 16_384;

const marksIn = (text: string): number => text.match(MARKDOWN)?.length ?? 0;

/** As in "1" + "5", "3." + "50" and "10" + ":30". */
const splitsNumber = (before: string, piece: string): boolean =>
  /^\d/.test(piece) ? /\d[.,:]?$/.test(before) : /^[.,:]\d/.test(piece) && /\d$/.test(before);

/** The last two characters that a turn's synthesisers were given. */
export interface TextTail {
  text: string;
}

/** Counts what a synthesiser would read out wrongly in the text of one request. */
export class SpokenText {
  characters = 0;
  #marks = 0;
  #splitNumbers = 0;
  #kept = "";
  #ownTail = "\n";

  constructor(
    private readonly turnTail: TextTail,
    private readonly keepsContent: boolean,
  ) {}

  add(piece: string): void {
    this.characters += piece.length;
    const text = this.#ownTail + piece;
    if (MAY_BE_MARKDOWN.test(text)) this.#marks += marksIn(text) - marksIn(this.#ownTail);
    const before = this.turnTail.text;
    if (before !== "" && splitsNumber(before, piece)) this.#splitNumbers++;
    this.#ownTail = text.slice(-TAIL_LENGTH);
    this.turnTail.text = (piece.length > 1 ? piece : before + piece).slice(-2);
    if (this.keepsContent) this.#kept += piece.slice(0, MOST_KEPT_CHARACTERS - this.#kept.length);
  }

  recordOn(span: Span): void {
    span.setAttribute(ATTRIBUTE.markdown, this.#marks).setAttribute(ATTRIBUTE.splitNumbers, this.#splitNumbers);
    if (this.keepsContent) span.setAttribute(ATTRIBUTE.text, this.#kept);
  }
}
