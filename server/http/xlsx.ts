// One sheet of a workbook, streamed. The libraries that write XLSX hold the sheet, or their output, in memory.
import { strToU8, Zip, ZipDeflate } from "fflate";
import type { Cell } from "../../lib/lists/export-columns";

/** What a sheet holds below its heading. */
export const MOST_SHEET_ROWS = 2 ** 20 - 1;
const LONGEST_TEXT = 32_767;

const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `${SCHEMAS}/spreadsheetml/2006/main`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>';

const relation = (type: string, target: string): string =>
  `<Relationships xmlns="${SCHEMAS}/package/2006/relationships"><Relationship Id="one" Type="${RELATIONS}/${type}" Target="${target}"/></Relationships>`;

const PARTS = {
  "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Override PartName="/xl/workbook.xml" ContentType="${TYPES}.sheet.main+xml"/><Override PartName="/xl/worksheets/sheet1.xml" ContentType="${TYPES}.worksheet+xml"/></Types>`,
  "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
  "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/sheet1.xml"),
  "xl/workbook.xml": `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONS}"><sheets><sheet name="Turnscope" sheetId="1" r:id="one"/></sheets></workbook>`,
};

const FROZEN_HEADING =
  '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews>';

/** What XML cannot hold is written as _xHHHH_, and so is the start of text that looks like that. */
const escaped = (text: string): string =>
  text
    .replace(
      /[^\t\n\r -\ufffd\u{10000}-\u{10ffff}]|_(?=x[\da-f]{4}_)/giu,
      (character) => `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`,
    )
    .replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`);

const columnName = (place: number): string =>
  (place >= 26 ? columnName(Math.floor(place / 26) - 1) : "") + String.fromCharCode(65 + (place % 26));

function cellXml(cell: Cell, address: string): string {
  if (cell === null || cell === undefined) return "";
  if (typeof cell === "string")
    return `<c r="${address}" t="inlineStr"><is><t xml:space="preserve">${escaped(cell.slice(0, LONGEST_TEXT))}</t></is></c>`;
  return `<c r="${address}"${typeof cell === "boolean" ? ' t="b"' : ""}><v>${Number(cell)}</v></c>`;
}

const rowXml = (cells: Cell[], line: number): string =>
  `<row r="${line}">${cells.map((cell, place) => cellXml(cell, columnName(place) + String(line))).join("")}</row>`;

export async function* xlsxOf(headings: string[], batches: AsyncIterable<Cell[][]>): AsyncIterable<Uint8Array> {
  const ready: Uint8Array[] = [];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    ready.push(bytes);
  });
  const start = (name: string, xml: string, isWhole: boolean): ZipDeflate => {
    const file = new ZipDeflate(name, { level: 1 });
    zip.add(file);
    file.push(strToU8(DECLARATION + xml), isWhole);
    return file;
  };
  for (const [name, xml] of Object.entries(PARTS)) start(name, xml, true);
  let line = 1;
  const top = `<worksheet xmlns="${MAIN}">${FROZEN_HEADING}<sheetFormatPr defaultColWidth="18" defaultRowHeight="15"/>`;
  const sheet = start("xl/worksheets/sheet1.xml", `${top}<sheetData>${rowXml(headings, line)}`, false);
  for await (const rows of batches) {
    sheet.push(strToU8(rows.map((cells) => rowXml(cells, ++line)).join("")));
    yield* ready.splice(0);
  }
  sheet.push(strToU8("</sheetData></worksheet>"), true);
  zip.end();
  yield* ready;
}
