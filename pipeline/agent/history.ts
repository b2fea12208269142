import type { Message, ToolCall } from "../engines/engine";

const MOST_ENTRIES = 60;
/** An ordinary speaking rate, for a piece whose audio was never finished. */
const MS_PER_CHARACTER = 60;

export interface Piece {
  text: string;
  /** Where its audio starts and ends in the answer. */
  fromMs?: number;
  untilMs?: number;
}

export interface AgentEntry {
  /** `heardMs` is infinite unless the answer was cut short. */
  answer: { readonly heardMs: number };
  pieces: Piece[];
  /** Only calls that have their result: a model's API refuses a call without one. */
  tools: { call: ToolCall; result: string }[];
}

export interface UserEntry {
  /** Empty until the transcript is there, and for a noise. */
  text: string;
}

/** The conversation as the caller knows it. Entries are filled in after they are added, and read at each request. */
export class History {
  readonly #entries: (UserEntry | AgentEntry)[] = [];

  add<Entry extends UserEntry | AgentEntry>(entry: Entry): Entry {
    // Dropping many at once keeps the prompt's start, and so the model's prefix cache, steady in between.
    if (this.#entries.push(entry) > MOST_ENTRIES) this.#entries.splice(0, MOST_ENTRIES / 2);
    return entry;
  }

  messages(): Message[] {
    return this.#entries.flatMap((entry): Message[] => {
      if ("text" in entry) return entry.text === "" ? [] : [{ role: "user", content: entry.text }];
      const content = heardText(entry);
      if (entry.tools.length === 0) return content === "" ? [] : [{ role: "assistant", content }];
      return [
        { role: "assistant", content, toolCalls: entry.tools.map(({ call }) => call) },
        ...entry.tools.map(({ call, result }): Message => ({ role: "tool", content: result, toolCallId: call.id })),
      ];
    });
  }
}

/** The words whose audio had played. A synthesiser gives no word times, so they are spread evenly over a piece. */
function heardText({ answer: { heardMs }, pieces }: AgentEntry): string {
  const parts = pieces.map(({ text, fromMs = Infinity, untilMs = fromMs + text.length * MS_PER_CHARACTER }) => {
    if (heardMs >= untilMs) return text;
    if (heardMs <= fromMs) return "";
    const characters = (text.length * (heardMs - fromMs)) / (untilMs - fromMs);
    return `${text.slice(0, Math.max(text.lastIndexOf(" ", characters), 0))}…`;
  });
  return parts.filter((part) => part !== "").join(" ");
}
