// A user's YAML script, as steps that are ready to play.
import { access, readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { durationBetween, durationMs } from "../lib/base/duration";
import { InputError } from "../lib/base/errors";
import { fileError } from "../lib/base/file-error";
import type { Target } from "../lib/test-calls/target";
import type { Script, Step } from "./script";
import { BUILT_IN_UTTERANCES, builtInPath, readUtterance } from "./utterance";

export const GREETING_MS = 5000;
const BUILT_IN = "builtin:";

const duration = durationBetween("0s", "2m").transform(durationMs);
const SAY_ADVICE = "use an audio file, or a list of files and pauses such as [a.wav, 400ms, b.wav]";

const stepSchema = z
  .strictObject(
    {
      say: z.union([z.string(), z.array(z.string()).min(1, SAY_ADVICE)], SAY_ADVICE).optional(),
      press: z
        .string('put the keys in quotes, as in "12#"')
        .regex(/^[\d*#]+$/, "use digits, * and #")
        .optional(),
      silence: duration.optional(),
      bargeInAfter: duration.optional(),
      backchannelAfter: duration.optional(),
      answers: z.int("use a whole number").min(1).max(10).optional(),
      patience: duration.optional(),
    },
    "use say, press or silence, with bargeInAfter, backchannelAfter, answers or patience",
  )
  .refine(({ say, press, silence }) => [say, press, silence].filter((one) => one !== undefined).length === 1, {
    error: "give one of say, press and silence",
  })
  .refine((step) => step.bargeInAfter === undefined || step.backchannelAfter === undefined, {
    error: "give either bargeInAfter or backchannelAfter",
  });

const scriptSchema = z.strictObject(
  { greeting: duration.optional(), steps: z.array(stepSchema, "give a list of steps").max(500) },
  "use steps, and optionally greeting",
);

/** It is owed an answer. */
export const isUserTurn = ({ answers }: Step): boolean => answers !== 0;

async function readPart(text: string, folder: string): Promise<Int16Array | number> {
  if (durationMs(text) >= 0) return durationMs(text);
  const name = text.startsWith(BUILT_IN) ? text.slice(BUILT_IN.length) : null;
  if (name !== null && !BUILT_IN_UTTERANCES.includes(name))
    throw new InputError(`the built-in utterances are ${BUILT_IN_UTTERANCES.join(", ")}`);
  const path = name === null ? resolve(folder, text) : builtInPath(name);
  await access(path);
  return readUtterance(path);
}

export async function loadScript(file: string, protocol: Target["protocol"]): Promise<Script> {
  const text = await readFile(file, "utf8").catch((error: unknown) => Promise.reject(fileError(file, error)));
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const lineAt = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line}`;
  const offsetOf = (path: PropertyKey[]): number | undefined => {
    const node = document.getIn(path, true);
    return isNode(node) ? node.range?.[0] : path.length > 0 ? offsetOf(path.slice(0, -1)) : 0;
  };
  const mistake = (path: PropertyKey[], advice: string): string =>
    `${lineAt(offsetOf(path))}: ${path.map(String).join(".") || "the file"}: ${advice}`;

  const [error] = document.errors;
  if (error) throw new InputError(`${lineAt(error.pos[0])}: ${error.message}`);
  let given: unknown;
  try {
    given = document.toJS();
  } catch (cause) {
    throw fileError(file, cause);
  }
  const parsed = scriptSchema.safeParse(given);
  if (!parsed.success) {
    const mistakes = parsed.error.issues.map((issue) =>
      mistake([...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])], issue.message),
    );
    throw new InputError(mistakes.join("\n"));
  }

  const steps: Step[] = [];
  for (const [index, { say = [], press, silence, ...step }] of parsed.data.steps.entries()) {
    if (press !== undefined && protocol === "pipecat")
      throw new InputError(mistake(["steps", index, "press"], "Pipecat's protocol carries no keys"));
    const parts: (Int16Array | number)[] = silence === undefined ? [] : [silence];
    for (const part of [say].flat()) {
      try {
        parts.push(await readPart(part, dirname(file)));
      } catch (cause) {
        throw new InputError(mistake(["steps", index, "say"], fileError(part, cause).message));
      }
    }
    const isAside = silence !== undefined || step.backchannelAfter !== undefined;
    steps.push({
      say: parts,
      press,
      overAfterMs: step.bargeInAfter ?? step.backchannelAfter,
      answers: isAside ? 0 : step.answers,
      patienceMs: step.patience,
    });
  }
  if (!steps.some(isUserTurn)) throw new InputError(mistake(["steps"], "add a step that the agent should answer"));
  return { greetingMs: parsed.data.greeting ?? GREETING_MS, steps };
}
