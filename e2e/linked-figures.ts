import { expect, type Page } from "@playwright/test";
import type { Server } from "../testing/command";

const PATHS = [
  "",
  "budget",
  "why",
  "gpu",
  "turn-taking",
  "barge-ins",
  "compare",
  "cost",
  "sources",
  "turns",
  "conversations",
];

/**
 * Follows every figure that links to a list, on every page, and returns how many there were. A figure's title has its
 * count, which comes from other queries than the list's total does.
 */
export async function checkFigures(page: Page, server: Server, query: string, { isLive = false } = {}) {
  const settledAtMs = Date.now() - 30_000;
  const [turn] = (await server.get(`turns?${query}&sort=slowest&limit=1`)).turns;
  const details = [`turn/?id=${turn.id}`, `conversation/?id=${encodeURIComponent(turn.conversationId)}`];
  const slos = (await server.get("slos")).slos.slice(-2).map(({ name }) => `slo/?id=${name}`);
  const figures = new Map<string, { title: string; text: string; path: string }>();
  for (const path of [...PATHS.map((name) => `${name && `${name}/`}?${query}`), ...details, ...slos]) {
    await page.goto(`${server.url}/${path}`);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await expect(page.getByRole("status", { name: "Loading" }).or(page.getByText("Counting…"))).toHaveCount(0);
    const links = await page
      .locator('main a[href^="/turns/"], main a[href^="/conversations/"]')
      .evaluateAll((all: HTMLAnchorElement[]) =>
        all.map(({ href, title, innerText: text }) => ({ href, title, text })),
      );
    // A long list has the same kind of link in every row.
    for (const { href, ...link } of links.slice(0, path.startsWith("conversations") ? 6 : undefined))
      figures.set(`${href}#${link.title}`, { ...link, path });
  }

  const wrong = [];
  let checked = 0;
  for (const [href, { title, text, path }] of figures) {
    const { pathname, searchParams } = new URL(href);
    if (searchParams.get("range") === "all") searchParams.delete("range");
    for (const name of [...searchParams.keys()]) if (name.startsWith("_")) searchParams.delete(name);
    const [, count] = /^Open the ([\d,]+) (?:turn|call)/.exec(title) ?? [];
    const isPercentile = title.startsWith("Open the turns at");
    if (!count && !isPercentile) {
      if (/^[\d,.]+%?( (turn|call)s?)?$/.test(text)) wrong.push({ path, text, fault: "it does not say what it opens" });
      continue;
    }
    const isOfTurns = pathname === "/turns/";
    const total = async () => {
      const totals = await server.get(`${isOfTurns ? "turn" : "conversation"}-totals?${searchParams}`);
      return isOfTurns ? totals.turns : totals.calls;
    };
    const listed = await total();
    // An SLO's window ends now, where the turns of live calls arrive after the figure was counted.
    const isOpenEnded = isLive && path.startsWith("slo/") && Date.parse(searchParams.get("to") ?? "") > settledAtMs;
    if (isOpenEnded) searchParams.set("to", new Date(settledAtMs).toISOString());
    const least = isOpenEnded ? await total() : listed;
    const shown = Number(count?.replaceAll(",", ""));
    if (!(isPercentile ? listed > 0 : least <= shown && shown <= listed))
      wrong.push({ path, text, title, href, listed });
    checked++;
  }
  expect(wrong).toEqual([]);
  return checked;
}
