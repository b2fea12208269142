import { readFile } from "node:fs/promises";
import { isMap, isNode, isPair, isScalar, LineCounter, parseDocument, visit, type Document } from "yaml";
import { z } from "zod";
import { InputError } from "../lib/errors";
import { DEFAULT_SETTINGS, settingsSchema, type Settings } from "../lib/settings";
import { asUtf8 } from "../lib/text-encoding";
import { fileError } from "./file-error";

export async function loadSettings(file: string | undefined): Promise<Settings> {
  if (file === undefined) return DEFAULT_SETTINGS;
  const bytes = await readFile(file).catch((error: unknown) => Promise.reject(fileError(file, error)));
  return parseSettings(asUtf8(bytes).toString(), file, process.env);
}

export function parseSettings(text: string, file: string, variables: NodeJS.ProcessEnv): Settings {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), { lineCounter, prettyErrors: false });
  const mistakes: string[] = [];
  const note = (offset: number, message: string): void =>
    void mistakes.push(`${file}:${lineCounter.linePos(offset).line}: ${message}`);

  for (const error of document.errors.slice(0, 1)) note(error.pos[0], error.message);
  if (mistakes.length === 0) fillVariables(document, variables, note);
  if (mistakes.length > 0) throw new InputError(mistakes.join("\n"));

  // A heading whose entries are all commented out is the same as none.
  visit(document, { Pair: (_, { value }) => (isScalar(value) && value.value === null ? visit.REMOVE : undefined) });
  const parsed = settingsSchema.safeParse(document.toJS() ?? {});
  if (parsed.success) return parsed.data;
  for (const issue of parsed.error.issues) {
    const paths = issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
    for (const path of paths) note(offsetOf(document, path), `${path.join(".") || "the file"}: ${adviceFor(issue)}`);
  }
  throw new InputError(mistakes.join("\n"));
}

/** Variables are filled in after parsing, so that a value can never change the file's structure. */
function fillVariables(
  document: Document,
  variables: NodeJS.ProcessEnv,
  note: (offset: number, message: string) => void,
): void {
  visit(document, {
    Scalar(role, node, path) {
      if (typeof node.value !== "string" || role === "key") return;
      const filled = node.value.replace(/\$\{(\w+)\}/g, (_match, name: string) => {
        if (variables[name] === undefined) note(node.range?.[0] ?? 0, `set the environment variable ${name}`);
        return variables[name] ?? "";
      });
      const isDuration = path.some((ancestor) => isPair(ancestor) && String(ancestor.key).endsWith("Ms"));
      node.value = isDuration && /^\d{1,15}$/.test(filled) ? Number(filled) : filled;
    },
  });
}

function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = path.length === 1 ? document.contents : document.getIn(path.slice(0, -1), true);
  const key = isMap(parent) ? parent.items.find((pair) => String(pair.key) === String(path.at(-1)))?.key : undefined;
  return (isNode(key) ? key.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

function adviceFor(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_key") return issue.issues[0]?.message ?? issue.message;
  if (issue.code !== "unrecognized_keys") return issue.message;
  const known = Object.keys(schemaAt(issue.path)?.properties ?? {});
  return `there is no such setting${known.length > 0 ? `; use ${known.join(", ")}` : ""}`;
}

function schemaAt(path: PropertyKey[]): z.core.JSONSchema.JSONSchema | undefined {
  return path.reduce<z.core.JSONSchema.JSONSchema | undefined>(
    (schema, key) => {
      const child = schema?.properties?.[String(key)] ?? schema?.items ?? schema?.additionalProperties;
      return typeof child === "object" && !Array.isArray(child) ? (child.anyOf?.at(-1) ?? child) : undefined;
    },
    z.toJSONSchema(settingsSchema, { io: "input" }),
  );
}
