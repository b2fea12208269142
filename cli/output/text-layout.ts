// Tables, lists and paragraphs for a terminal.
import { styleText } from "node:util";

export const LINE_WIDTH = 100;

export const bold = (text: string): string =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText("bold", text) : text;

/** `alignment` has an "l" or "r" for each column. */
export function table(header: string[], alignment: string, rows: string[][]): string[] {
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string =>
    cell[alignment[column] === "r" ? "padStart" : "padEnd"](widths[column] ?? 0);
  return [header, ...rows].map((row) => row.map(pad).join("  ").trimEnd());
}

export const bulletLines = (item: string): string[] =>
  wrap(item, LINE_WIDTH - 2).map((line, position) => (position === 0 ? "- " : "  ") + line);

export const bullets = (title: string, items: string[]): string[] =>
  items.length > 0 ? [bold(title), ...items.flatMap(bulletLines)] : [];

export const wrap = (text: string, width = LINE_WIDTH): string[] =>
  text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
