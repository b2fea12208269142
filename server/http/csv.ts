import { stringify } from "csv-stringify/sync";
import type { Cell } from "../../lib/lists/export-columns";

/** Without it, Excel reads the file in the machine's own code page. */
const BYTE_ORDER_MARK = "\uFEFF";
const FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;
/** A spreadsheet that splits at semicolons meets our quotes in mid-cell, and ignores them. */
const FORMULA_AFTER_SEPARATOR = /([;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])/g;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

/** Text comes from spans, and a spreadsheet would run any that looks like a formula. */
function inert(cell: Cell): Cell {
  if (typeof cell !== "string") return cell;
  const text = cell.replace(FORMULA_AFTER_SEPARATOR, "$1'");
  return FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text;
}

const lines = (rows: Cell[][]): string =>
  stringify(
    rows.map((row) => row.map(inert)),
    // Some spreadsheets also split cells at a semicolon or a tab.
    { record_delimiter: "\r\n", quoted_match: /[;\t\r\n]/, cast: { boolean: String } },
  );

/** The heading is sent with the first batch, so that a query which fails at once still gets an error reply. */
export async function* csvOf(headings: string[], batches: AsyncIterable<Cell[][]>): AsyncIterable<string> {
  let heading = BYTE_ORDER_MARK + lines([headings]);
  for await (const rows of batches) {
    yield heading + lines(rows);
    heading = "";
  }
}
