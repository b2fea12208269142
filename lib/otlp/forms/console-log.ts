// Finds the spans of Python's console exporter in a process's output:
//   agent-1  | 12:00:01 DEBUG Generating TTS     other lines come between spans, and within them
//   agent-1  | {                                 Docker, kubectl and journalctl put a prefix on each line
//   agent-1  |     "name": "tts",
//   agent-1  |     "context": {
import { MORE, type FileInput } from "../file-input";

/** A span's JSON, or null if only a part of it is there. */
export interface LoggedSpan {
  line: number;
  text: string | null;
}

interface OpenSpan {
  line: number;
  prefix: RegExp;
  indent: number;
  /** Each keeps its line, so that an error can name it. */
  members: string[];
  lastLine: number;
}

// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*[A-Za-z]/g;
const LF = 0x0a;
const CR = 0x0d;
const NAME = '"name": "';
const LONGEST_PREFIX = 300;
const MEMBER = /^(["\]}]|[[{]$|(-?\d[\d.e+-]*|true|false|null|NaN|-?Infinity),?$)/;
const ON_ONE_LINE = /\{"name": ?".*?"context": ?\{"trace_id": ?"0x/;
/** Only a span has this line, so one that is met outside a span shows that its start is missing. */
const PARENT = /"parent_id": ?(null|"0x[0-9a-f]{16}"),/;

export const hasConsoleSpans = (bytes: Buffer): boolean =>
  bytes.includes('"trace_id": "0x') || bytes.includes('"trace_id":"0x');

export function* findLoggedSpans(input: FileInput): Generator<LoggedSpan | typeof MORE> {
  // Several containers may each be in the middle of a span.
  const open = new Map<string, OpenSpan>();
  let line = 0;
  for (const text of splitLines(input)) {
    if (text === MORE) {
      yield MORE;
      continue;
    }
    line++;
    const span = [...open.values()].find((candidate) => bodyOf(text, candidate) !== null);
    const body = span && bodyOf(text, span);
    if (span && body) {
      const member = body.trimStart();
      const indent = body.length - member.length;
      const isLast = indent < span.indent;
      const isNextSpan = indent === span.indent && member.startsWith(NAME);
      const isOtherJson = span.members.length === 1 && !member.startsWith('"context": {');
      if (!isLast && !isNextSpan && !isOtherJson) {
        span.members.push("\n".repeat(line - span.lastLine) + member);
        span.lastLine = line;
        continue;
      }
      open.delete(span.prefix.source);
      if (!isOtherJson) yield { line: span.line, text: isLast ? `{\n${span.members.join("")}\n}` : null };
      if (!isNextSpan) continue;
    }
    const started = startSpan(text, line);
    if (started) {
      // JSON that only began like a span must not pile up.
      for (const [key, other] of open) if (other.members.length === 1 && line - other.line > 100) open.delete(key);
      open.set(started.prefix.source, started);
    } else if (PARENT.test(text)) {
      const start = text.search(ON_ONE_LINE);
      yield { line, text: start < 0 ? null : text.slice(start, text.lastIndexOf("}") + 1) };
    }
  }
  for (const span of open.values()) if (span.members.length > 1) yield { line: span.line, text: null };
}

function* splitLines(input: FileInput): Generator<string | typeof MORE> {
  for (; ; yield MORE) {
    const { bytes, hasEnded } = input;
    const whole = hasEnded ? bytes.length : bytes.lastIndexOf(LF) + 1;
    for (let start = 0; start < whole;) {
      let end = start;
      while (end < whole && bytes[end] !== LF && bytes[end] !== CR) end++;
      yield bytes.toString("utf8", start, end).replace(COLOUR, "").trimEnd();
      start = end + (bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1);
    }
    if (hasEnded) return;
    input.drop(whole);
  }
}

function startSpan(text: string, line: number): OpenSpan | null {
  const column = text.indexOf(NAME);
  if (column < 0 || column > LONGEST_PREFIX || !text.endsWith('",')) return null;
  const before = text.slice(0, column).trimEnd();
  if (before.length === column || before.endsWith(",")) return null;
  // The prefix is the same on each line, but for its dates and times.
  const literals = before.split(/\d+(?:[-:.,/T]\d+)+/).map((part) => part.replace(/[^\w\s]/g, "\\$&"));
  const prefix = new RegExp(`^${literals.join("[\\d:.,/T-]+")}`);
  return { line: line - 1, prefix, indent: column - before.length, members: [text.slice(column)], lastLine: line };
}

/** The line without its prefix, if it is one of this span's. */
function bodyOf(text: string, { prefix, indent }: OpenSpan): string | null {
  const found = prefix.exec(text);
  if (!found) return null;
  const body = text.slice(found[0].length);
  const member = body.trimStart();
  return (body.length - member.length < indent ? /^\},?$/ : MEMBER).test(member) ? body : null;
}

/** Python writes NaN and the infinities as JSON cannot. They measure nothing. */
export const dropNonNumbers = (json: string): string =>
  /NaN|Infinity/.test(json)
    ? json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)/g, (text, bare?: string) => (bare ? "null" : text))
    : json;
