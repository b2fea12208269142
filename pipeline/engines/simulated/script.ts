// What the simulated callers say, and what the simulated models answer.

export interface Topic {
  question: string;
  answer: string;
  tool?: { name: string; medianMs: number; filler?: string };
}

export const LEAD_IN = "I was wondering,";
export const NOD = "Mm.";
export const NUDGE: Topic = { question: "Are you still there?", answer: "Yes, sorry. What can I do for you?" };
export const FALLBACK_ANSWER = "Sorry, could you say that again?";

export const TOPICS: readonly [Topic, ...Topic[]] = [
  { question: "What time do you open?", answer: "At nine. We close at **six**." },
  { question: "Can I return it unboxed?", answer: "Yes, you can. Just bring the receipt." },
  { question: "How much is delivery?", answer: "It is £5.95. Orders over £1,000 go free." },
  { question: "Do you deliver on Sundays?", answer: "Not yet. Saturday is the closest we have." },
  { question: "Is there parking nearby?", answer: "There is. It is right behind the shop." },
  { question: "Could I change the colour?", answer: "Of course. Which would you like instead?" },
  { question: "How long do refunds take?", answer: "Three days. It goes back to your card." },
  { question: "Can my sister collect it?", answer: "Certainly. She needs the order number." },
  {
    question: "Is the blue one in stock?",
    answer: "It is. We have four of them left.",
    tool: { name: "check_stock", medianMs: 50 },
  },
  {
    question: "Where is my order?",
    answer: "It left today. It should arrive tomorrow.",
    tool: { name: "find_order", medianMs: 750, filler: "One moment, please." },
  },
];

/** All that the simulated recogniser knows. */
export const PHRASES: readonly string[] = [LEAD_IN, NOD, ...[NUDGE, ...TOPICS].map(({ question }) => question)];

export const topicOf = (transcript: string): Topic | undefined =>
  [NUDGE, ...TOPICS].find(({ question }) => transcript.endsWith(question));
