import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { z } from "zod";
import { parseSettings } from "../cli/config";
import { settingsSchema } from "../lib/settings";
import { ROOT } from "../testing/fixtures";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const matches = (pattern) =>
  pages.flatMap((page) => [...read(page).matchAll(pattern)].map((match) => [page, ...match.slice(1)]));

it("shows exactly the code that the interop tests run", () => {
  const snippets = matches(/(?:<!-- (\S+) -->\n\n)?```(?:ts|python)\n(.*?)```/gs);
  expect(snippets.length).toBeGreaterThanOrEqual(10);
  for (const [page, file, code] of snippets) expect(code, `${file} in ${page}`).toBe(read(file));
});

it("shows configuration that loads", () => {
  const examples = matches(/```yaml\n(.*?)```/gs);
  expect(examples.map(([page, text]) => parseSettings(text, page, {}).services.support.vadSilenceMs)).toEqual([
    200, 200,
  ]);
});

it("links only to files that exist", () => {
  const links = matches(/\]\(([^)#]+)[^)]*\)/g);
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter(([page, target]) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});

// After a change to the settings, `vitest run docs --update` writes the file again.
it("has the current schema of the configuration", async () => {
  await expect(`${JSON.stringify(z.toJSONSchema(settingsSchema, { io: "input" }), null, 2)}\n`).toMatchFileSnapshot(
    "turnscope.schema.json",
  );
});
