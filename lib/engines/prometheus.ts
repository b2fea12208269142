// Prometheus's text format, and OpenMetrics. Only the lines that give a figure are read past their names.
import { InputError } from "../base/errors";
import { knownName } from "./catalogue";
import type { Point } from "./point";

const NAME = /^(?:([A-Za-z_:][\w:.]*)(?=[\s{]|$)\s*(\{)?|\{\s*"([^"]*)"\s*,?)/;
const LABEL = /\s*(?:([A-Za-z_][\w.]*)|"([^"]*)")\s*=\s*"((?:[^"\\]|\\.)*)"\s*,?/sy;
const LABELS_END = /\s*\}/y;
/** A timestamp or an exemplar may follow. */
const VALUE = /\s*([+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan))(?:\s|$)/iy;
const MAX_LINE_LENGTH = 65_536;
const MAX_POINTS = 10_000;

/** The points that the catalogue knows. If one of them cannot be read this throws, as a sum without it would be wrong. */
export function readDump(text: string): Point[] {
  const points: Point[] = [];
  for (let start = 0, number = 1; start < text.length; number += 1) {
    const newline = text.indexOf("\n", start);
    const end = newline < 0 ? text.length : newline;
    const line = text.slice(start, end).trim();
    start = end + 1;

    const [head = "", bare, brace, quoted] = NAME.exec(line) ?? [];
    const name = knownName(bare ?? quoted ?? "");
    if (name === undefined) continue;
    const point = line.length > MAX_LINE_LENGTH ? null : readLine(name, line, head.length, Boolean(brace ?? quoted));
    if (point === null) throw new InputError(`Line ${number} (${bare ?? quoted}) is not in Prometheus's text format`);
    if (points.push(point) > MAX_POINTS)
      throw new InputError(`Its page has over ${MAX_POINTS} series of engine figures`);
  }
  return points;
}

function readLine(name: string, line: string, position: number, hasLabels: boolean): Point | null {
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(line);
    if (match) position = pattern.lastIndex;
    return match;
  };
  const labels: [string, string][] = [];
  while (hasLabels && !take(LABELS_END)) {
    const label = take(LABEL);
    if (!label) return null;
    const [, bare, quoted = "", text] = label;
    if (text) labels.push([bare ?? quoted, unescaped(text)]);
  }
  const digits = take(VALUE)?.[1];
  if (digits === undefined) return null;
  const value = Number(digits);
  return { name, labels: Object.fromEntries(labels), value: Number.isFinite(value) ? value + 0 : null };
}

const unescaped = (text: string): string =>
  text.replace(/\\([n"\\])/g, (_, sign: string) => (sign === "n" ? "\n" : sign));
