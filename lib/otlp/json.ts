import { printParseErrorCode, visit } from "jsonc-parser";
import { InputError, messageOf } from "../base/errors";

/** Python's json module writes these without quotes. */
const BARE_NON_NUMBER = /("(?:double_?value|as_?double|sum|min|max)"\s*:\s*)(NaN|-?Infinity)/gi;

/** JSON.parse with an error that names the place. `firstLine` is where this text starts in its file. */
export function parseJson(text: string, firstLine = 1): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const mended = text.replace(/^\uFEFF+/, "").replace(BARE_NON_NUMBER, '$1"$2"');
    if (mended !== text) return parseJson(mended, firstLine);
    throw new InputError(
      `broken JSON ${locateFault(text, firstLine) ?? `from line ${firstLine}: ${messageOf(error)}`}`,
    );
  }
}

// V8's own message often has no position, and quotes the text, which may be a transcript.
function locateFault(text: string, firstLine: number): string | null {
  const faults: string[] = [];
  try {
    visit(
      text,
      {
        onError(code, offset, length, line, column) {
          const words = printParseErrorCode(code)
            .replace(/(?<=.)[A-Z]/g, " $&")
            .toLowerCase();
          const isCutShort =
            offset + length >= text.trimEnd().length && !/^[\]}]$/.test(text.slice(offset, offset + length));
          const problem = isCutShort ? `${words}; it looks cut short` : words;
          faults.push(`at line ${firstLine + line}, column ${column + 1}: ${problem}`);
          throw new Error("stop at the first fault");
        },
      },
      { disallowComments: true },
    );
  } catch {
    return faults[0] ?? `from line ${firstLine}: nested too deeply`;
  }
  return null;
}
