import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { z } from "zod";
import { parseSettings } from "../cli/config/config";
import { settingsSchema } from "../lib/settings";
import { ROOT } from "../testing/fixtures";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const pages = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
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

/** An address, or a secret that is long enough for any use and differs from all others. */
function valueFor(variable) {
  const secret = createHash("sha256").update(variable).digest("hex").slice(0, 32);
  return /URL|HOOK$/.test(variable) ? `https://example.com/${secret}` : secret;
}

it("shows configuration that loads", () => {
  const examples = matches(/```yaml\n(.*?)```/gs);
  expect(examples.length).toBeGreaterThanOrEqual(2);
  for (const [page, text] of examples) {
    const names = [...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => name);
    const variables = Object.fromEntries(names.map((name) => [name, valueFor(name)]));
    expect(() => parseSettings(text, page, variables), page).not.toThrow();
  }
});

it("links only to files that exist", () => {
  const links = matches(/\]\(([^)#]+)[^)]*\)/g);
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter(([page, target]) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});

/** A page's anchors, as GitHub makes them from its headings. */
function anchorsOf(page) {
  if (!existsSync(join(ROOT, page))) return [];
  const seen = new Map();
  const prose = read(page).replace(/^```.*?^```/gms, "");
  return [...prose.matchAll(/^#+ (.+)$/gm)].map(([, heading]) => {
    const slug = heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    const repeats = seen.get(slug) ?? 0;
    seen.set(slug, repeats + 1);
    return repeats === 0 ? slug : `${slug}-${repeats}`;
  });
}

it("links only to headings that exist", () => {
  const links = matches(/\]\(([^)#]*)#([^)]+)\)/g);
  expect(links.length).toBeGreaterThan(10);
  const isBroken = ([page, target, anchor]) => !anchorsOf(target ? join(dirname(page), target) : page).includes(anchor);
  expect(links.filter(isBroken)).toEqual([]);
});

/** The source files at or under a directory entry, without installed, built or recorded ones. */
function sourcesIn(entry) {
  const path = join(entry.parentPath, entry.name);
  if (!entry.isDirectory()) return /\.(tsx?|[cm]?js|py|ya?ml|toml|sql)$|^Dockerfile$/.test(entry.name) ? [path] : [];
  const isSkipped = /^(\.(?!github$).*|node_modules|dist|out|build|fixtures|shared|test-results)$/.test(entry.name);
  return isSkipped ? [] : readdirSync(path, { withFileTypes: true }).flatMap(sourcesIn);
}

it("has every page that a message or a comment in the source points to", () => {
  const sources = readdirSync(ROOT, { withFileTypes: true }).flatMap(sourcesIn);
  const mentions = sources.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?<![\w/])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(
      ([, page, anchor]) => ({ file, page, anchor }),
    ),
  );
  expect(mentions.length).toBeGreaterThan(5);
  const isBroken = ({ page, anchor }) => !existsSync(join(ROOT, page)) || (anchor && !anchorsOf(page).includes(anchor));
  expect(mentions.filter(isBroken)).toEqual([]);
});

// After a change to the settings, `vitest run docs --update` writes the file again.
it("has the current schema of the configuration", async () => {
  await expect(`${JSON.stringify(z.toJSONSchema(settingsSchema, { io: "input" }), null, 2)}\n`).toMatchFileSnapshot(
    "turnscope.schema.json",
  );
});
