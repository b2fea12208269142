import { stringify } from "csv-stringify/sync";
import type { Cursor } from "../../lib/api/filter";
import type { Cell, Column } from "../../lib/lists/csv-columns";

export interface Page<Row> {
  rows: Row[];
  next: Cursor | undefined;
}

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

/** Every page, read only as fast as it is taken. A page that fails breaks the download off, so that it cannot pass for whole. */
export async function* csvOf<Row>(
  columns: Column<Row>[],
  pageAfter: (cursor: Cursor | undefined) => Promise<Page<Row>>,
): AsyncIterable<string> {
  let heading = BYTE_ORDER_MARK + lines([columns.map(([name]) => name)]);
  let cursor: Cursor | undefined;
  do {
    const { rows, next } = await pageAfter(cursor);
    yield heading + lines(rows.map((row) => columns.map(([, cellOf]) => cellOf(row))));
    [heading, cursor] = ["", next];
  } while (cursor);
}
