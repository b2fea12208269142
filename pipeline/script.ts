// What the simulated callers ask, and what the simulated model answers.

export interface Topic {
  question: string;
  answer: string;
  tool?: { name: string; medianMs: number; filler?: string };
}

export const GREETING = "Hello, how can I help?";
export const FALLBACK_ANSWER = "Sorry, could you say that again?";

export const TOPICS: readonly [Topic, ...Topic[]] = [
  { question: "What time do you open tomorrow?", answer: "At nine. We close at six." },
  { question: "Can I return something without the box?", answer: "Yes, you can. Just bring the receipt with you." },
  { question: "How much is next day delivery?", answer: "Six pounds. It is free on orders over fifty." },
  { question: "Do you deliver on Sundays?", answer: "Not yet. Saturday morning is the closest we have." },
  { question: "Is there parking near the shop?", answer: "There is. The car park is right behind us." },
  { question: "Could I change the colour on my order?", answer: "Of course. Which colour would you like instead?" },
  { question: "How long does a refund take?", answer: "About three days. It goes back to the same card." },
  { question: "Can somebody else collect it for me?", answer: "Certainly. They only need the order number." },
  { question: "Are you still there?", answer: "Yes, sorry. What can I do for you?" },
  {
    question: "Is the blue one in stock?",
    answer: "It is. We have four left.",
    tool: { name: "check_stock", medianMs: 70 },
  },
  {
    question: "Where has my order got to?",
    answer: "It left us this morning. It should arrive tomorrow.",
    tool: { name: "find_order", medianMs: 750, filler: "One moment, please." },
  },
];

export const topicOf = (transcript: string): Topic | undefined =>
  TOPICS.find(({ question }) => transcript.endsWith(question));

/** An ordinary speaking rate: about 200 words a minute. */
export const spokenMs = (text: string): number => text.length * 55;
