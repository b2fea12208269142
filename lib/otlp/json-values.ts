import { MORE, type FileInput } from "./file-input";

const [NEWLINE, SPACE, QUOTE, BACKSLASH] = [0x0a, 0x20, 0x22, 0x5c];
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
const isOpening = (byte: number): boolean => byte === 0x7b || byte === 0x5b;
const isClosing = (byte: number): boolean => byte === 0x7d || byte === 0x5d;

/** Cuts at the end of each top-level value, so that lines, indented documents and joined files all read alike. */
export function* jsonValues(input: FileInput): Generator<{ text: string; line: number } | typeof MORE> {
  for (let firstLine = 1; ; yield MORE) {
    const { bytes } = input;
    let [start, line, depth, inString] = [-1, firstLine, 0, false];
    for (let offset = 0; offset < bytes.length; offset++) {
      const byte = bytes[offset] ?? 0;
      if (byte === NEWLINE) line++;
      if (start < 0) {
        if (byte <= SPACE || BYTE_ORDER_MARK.includes(byte)) continue;
        [start, firstLine] = [offset, line];
      }
      let isComplete = false;
      if (byte === NEWLINE) isComplete = inString || depth === 0;
      else if (inString && byte === BACKSLASH) offset++;
      else if (byte === QUOTE) inString = !inString;
      else if (!inString && isOpening(byte)) depth++;
      else if (!inString && isClosing(byte)) isComplete = --depth <= 0;
      if (!isComplete) continue;
      yield { text: bytes.toString("utf8", start, offset + 1), line: firstLine };
      [start, depth, inString] = [-1, 0, false];
    }
    if (input.hasEnded) {
      if (start >= 0) yield { text: bytes.toString("utf8", start), line: firstLine };
      return;
    }
    if (start < 0) firstLine = line;
    input.drop(start < 0 ? bytes.length : start);
  }
}
