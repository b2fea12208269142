// The reference agent's job: the telephone desk of a made-up shop.
import type { Tool } from "../engines/engine";

export const GREETING = "Hello, how can I help?";

export const INSTRUCTIONS =
  "You answer the telephone for a small shop that opens from nine to six. " +
  "Reply in one or two short spoken sentences, with no lists or formatting.";

const oneText = (name: string): Tool["parameters"] => ({ type: "object", properties: { [name]: { type: "string" } } });

/** The shop's records are fixed. Put your own lookups here. */
export const TOOLS: readonly Tool[] = [
  {
    name: "check_stock",
    description: "How many of an item the shop has.",
    parameters: oneText("item"),
    run: () => Promise.resolve(JSON.stringify({ inStock: 4 })),
  },
  {
    name: "find_order",
    description: "Where the caller's latest order is.",
    parameters: oneText("orderNumber"),
    run: () => Promise.resolve(JSON.stringify({ dispatched: "this morning", arrives: "tomorrow" })),
  },
];
