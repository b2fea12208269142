import { printParseErrorCode, visit } from "jsonc-parser";
import { InputError, messageOf } from "../errors";

/** JSON.parse with an error that names the place. `firstLine` is where this text starts in its file. */
export function parseJson(text: string, firstLine = 1): unknown {
  try {
    return JSON.parse(text.startsWith("\uFEFF") ? text.slice(1) : text);
  } catch (error) {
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
          const problem = offset + length >= text.trimEnd().length ? `${words}; it looks cut short` : words;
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
