import fc from "fast-check";
import { expect, it } from "vitest";
import { Chunker } from "./chunker";

function piecesOf(tokens) {
  const chunker = new Chunker();
  return [...tokens.flatMap((token) => chunker.push(token)), ...chunker.flush()];
}

const CASES = [
  ["sentences", "We open at nine. Do come! Will you?", ["We open at nine.", "Do come!", "Will you?"]],
  ["decimals and thousands", "It is £5.95. Or 1,000.50 in all.", ["It is £5.95.", "Or 1,000.50 in all."]],
  ["times", "Come at 9:30 a.m. on Monday. Bye.", ["Come at 9:30 a.m. on Monday.", "Bye."]],
  ["titles", "Dr. Smith is at No. 5 today. No. Sorry.", ["Dr. Smith is at No. 5 today.", "No.", "Sorry."]],
  ["a date", "It was sent on March 3, 2026 by post.", ["It was sent on March 3, 2026 by post."]],
  [
    "only the first clause",
    "If you would like to wait, I can look. If you would rather not, I can ring you.",
    ["If you would like to wait,", "I can look.", "If you would rather not, I can ring you."],
  ],
  ["emphasis", "It is **very big. Truly** _so_, `ok`.", ["It is very big.", "Truly so, ok."]],
  ["arithmetic and names", "2 * 3 or 4*5 is in order_id.", ["2 * 3 or 4 * 5 is in order_id."]],
  ["a link", "See [the list. Now](https://a.example/b. c) first.", ["See the list. Now first."]],
  ["lists and headings", "## Steps\n1. Pack it\n2. Post it\n- Done\n---\n", ["Steps", "Pack it", "Post it", "Done"]],
  ["a negative number", "-5 degrees is cold.", ["-5 degrees is cold."]],
  ["a fence and a table", "```js\nrun\n```\n| a | b |\n|---|---|\n", ["run", "a b"]],
  ["nothing to say", "... ** 🙂", []],
];

it.each(CASES)("cuts %s the same way, however the tokens fall", (_, text, want) => {
  expect(piecesOf([text])).toEqual(want);
  expect(piecesOf(Array.from(text))).toEqual(want);
});

it("gives a sentence out as soon as the next one begins", () => {
  const chunker = new Chunker();
  expect(["At", " nine", ".", " We"].map((token) => chunker.push(token))).toEqual([[], [], [], ["At nine."]]);
});

it("cuts text with no punctuation, but never inside a telephone number, and loses no word", () => {
  const word = fc.constantFrom("ring", "us", "on", "020 7946 0958");
  fc.assert(
    fc.property(fc.array(word, { minLength: 120, maxLength: 200 }), (words) => {
      const pieces = piecesOf(Array.from(words.join(" ")));
      expect(pieces.join(" ")).toBe(words.join(" "));
      expect(pieces.length).toBeGreaterThan(1);
      expect(pieces.filter((piece) => /(020|7946)$/.test(piece))).toEqual([]);
    }),
    { seed: 1, numRuns: 30 },
  );
});
