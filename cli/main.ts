import { CommanderError } from "commander";
import { codeOf, InputError } from "../lib/base/errors";
import { printableLines } from "./output/terminal";
import { createProgram } from "./program";

const BAD_USAGE_OR_INPUT = 2;

// `turnscope report … | head` closes the pipe early, which is no fault.
process.stdout.on("error", (error) => {
  if (codeOf(error) !== "EPIPE") throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE_OR_INPUT;
  } else if (error instanceof InputError) {
    console.error(printableLines(error.message));
    process.exitCode = BAD_USAGE_OR_INPUT;
  } else {
    throw error;
  }
}
