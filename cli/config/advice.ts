// What to tell someone whose configuration is wrong. Any value may be a secret, so none is ever repeated.
import type { ErrorCode, YAMLError } from "yaml";
import type { z } from "zod";

export const QUOTE_IT = "put the value in 'single quotes', since it has a character that means something in YAML";
const LINE_UP = "line it up with the entries beside it, put a space after each colon, and close each quote and bracket";

// The parser's own messages quote the text that it stopped at.
const SYNTAX_ADVICE: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "Tabs cannot indent YAML; use spaces",
  DUPLICATE_KEY: "keys must be unique; join this one with the earlier one of its name",
  MULTIPLE_DOCS: "a second document starts here; remove the ---",
  BAD_DQ_ESCAPE: "a backslash starts an escape in double quotes; use 'single quotes'",
  BAD_SCALAR_START: QUOTE_IT,
  TAG_RESOLVE_FAILED: `there are no !tags; write a variable as "\${NAME}", or ${QUOTE_IT}`,
};

export function syntaxAdvice({ code }: YAMLError, line: string): string {
  if (line.startsWith("```")) return "remove the ``` lines, which are not YAML";
  const hasBareVariable = line.replace(/"[^"]*"|'[^']*'/g, "").includes("${");
  return (
    SYNTAX_ADVICE[code] ??
    (hasBareVariable
      ? 'inside { } or [ ], put a variable in quotes, as in "${NAME}"'
      : `this is not valid YAML, here or just above; ${LINE_UP}`)
  );
}

const OBJECT = "use an object of names and values, as in { name: value }";
const TYPE_ADVICE: Record<string, string> = {
  array: "use a list, as in [a, b], or start each entry's line with a dash",
  boolean: "use true or false",
  number: "use a number",
  object: OBJECT,
  record: OBJECT,
  string: "use text, in quotes",
};

/** For the mistakes that a setting has no advice of its own for. */
export const generalAdvice: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_value")
    return `use ${issue.values.length > 1 ? "one of " : ""}${issue.values.map(String).join(", ")}`;
  if (issue.code === "too_small" && issue.origin !== "number") return "this is empty; give it a value";
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "this is missing; add it";
  return issue.input === null ? "this is empty; give it a value" : TYPE_ADVICE[issue.expected];
};

/** A slip of punctuation can turn a secret into a key. */
export const placeName = (path: readonly PropertyKey[], endsInBadKey: boolean): string =>
  path
    .map(String)
    .map((key, position) =>
      endsInBadKey && position === path.length - 1 && !/^[A-Za-z_-]{1,30}$/.test(key) ? "…" : key,
    )
    .join(".") || "the file";
