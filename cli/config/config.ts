import { readFile } from "node:fs/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { isMap, isNode, isSeq, LineCounter, parseDocument, visit, type Document } from "yaml";
import { InputError } from "../../lib/base/errors";
import { fileError } from "../../lib/base/file-error";
import { DEFAULT_SETTINGS, settingsSchema, type Settings } from "../../lib/settings";
import { generalAdvice, placeName, QUOTE_IT, syntaxAdvice } from "./advice";
import { keysKnownAt, withSchemaTypes } from "./schema";

type Note = (offset: number | undefined, message: string) => void;

const VARIABLE = /\$\{(\w+)\}/g;
/** As in ${NAME:-default}, ${env:NAME} and $NAME. Taken as text, one would be a token that anyone can guess. */
const OTHER_VARIABLE = /\$\{(?!\w+\})|^(Bearer )?\$[A-Z_][A-Z\d_]*$/;

export async function loadSettings(file: string | undefined): Promise<Settings> {
  if (file === undefined) return DEFAULT_SETTINGS;
  const bytes = await readFile(file).catch((error: unknown) => Promise.reject(fileError(file, error)));
  return parseSettings(legacyHookDecode(bytes), file, process.env);
}

export function parseSettings(text: string, file: string, variables: NodeJS.ProcessEnv): Settings {
  // Web pages and chat programs put odd spaces into what is copied from them. In quotes, one may be meant.
  const lines = text
    .split(/\r\n?|\n/)
    .map((line) => line.replace(/("[^"]*"|'[^']*')|[\u200b\u2060\ufeff]/g, "$1"))
    .map((line) => line.replace(/("[^"]*"|'[^']*')|[\u00a0\u2007\u202f]/g, (_, quoted?: string) => quoted ?? " "));
  const lineCounter = new LineCounter();
  const document = parseDocument(lines.join("\n"), { lineCounter, prettyErrors: false, logLevel: "error" });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const mistakes = new Set<string>();
  const note: Note = (offset, message) => void mistakes.add(`${file}:${lineAt(offset)}: ${message}`);
  const refusal = (): InputError => new InputError([...mistakes].join("\n"));

  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error) note(error.pos[0], syntaxAdvice(error, lines[lineAt(error.pos[0]) - 1] ?? ""));
  else {
    noteMisreadings(document, note);
    fillVariables(document, variables, note);
  }
  if (mistakes.size > 0) throw refusal();

  const given = withSchemaTypes(document.toJS() ?? {});
  const parsed = settingsSchema.safeParse(given, { error: generalAdvice });
  if (parsed.success) return parsed.data;
  for (const issue of parsed.error.issues) {
    const refuse = (path: PropertyKey[], advice: string, endsInBadKey = true): void =>
      note(offsetOf(document, path), `${placeName(path, endsInBadKey)}: ${advice}`);
    if (issue.code === "unrecognized_keys") {
      const advice = `there is no such setting; use ${keysKnownAt(given, issue.path).join(", ")}`;
      for (const key of issue.keys) refuse([...issue.path, key], advice);
    } else if (issue.code === "invalid_key") refuse(issue.path, issue.issues[0]?.message ?? issue.message);
    else refuse(issue.path, issue.message, false);
  }
  throw refusal();
}

/** Valid YAML that is not what its writer meant. */
function noteMisreadings(document: Document, note: Note): void {
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) note(alias.range?.[0], QUOTE_IT);
    },
    Scalar(_, { type, value, range }) {
      if (type === "PLAIN" && /^[“”„‘’]/.test(String(value))) note(range?.[0], 'use straight quotes, as in "text"');
    },
    Pair(_, { key, value }) {
      if (value !== null || !isNode(key)) return;
      note(
        key.range?.[0],
        "an entry has no value; put a space after each colon, and quotes around a value with a comma",
      );
    },
  });
}

/** Variables are filled in after parsing, so that a value can never change the file's structure. */
function fillVariables(document: Document, variables: NodeJS.ProcessEnv, note: Note): void {
  visit(document, {
    Scalar(role, node) {
      if (typeof node.value !== "string" || role === "key") return;
      if (OTHER_VARIABLE.test(node.value)) note(node.range?.[0], 'write a variable as "${NAME}", with no default');
      node.value = node.value.replace(VARIABLE, (_match, name: string) => {
        if (variables[name] === undefined) note(node.range?.[0], `set the environment variable ${name}`);
        return variables[name] ?? "";
      });
    },
  });
}

/** Of the entry at that path, or else of the nearest one around it. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = path.length === 1 ? document.contents : document.getIn(path.slice(0, -1), true);
  const last = String(path.at(-1));
  let node: unknown;
  if (isMap(parent)) node = parent.items.find(({ key }) => String(key) === last)?.key;
  if (isSeq(parent)) node = parent.items[Number(last)];
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
