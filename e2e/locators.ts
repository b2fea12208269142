import type { Locator, Page } from "@playwright/test";

export const group = (page: Page, name: string) => page.getByRole("group", { name, exact: true });
export const panel = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** By the sidebar, whose pages show once their section is open. */
export async function open(page: Page, ...names: string[]) {
  const views = page.getByRole("navigation", { name: "Views" });
  for (const name of names)
    await views
      .getByRole("link", { name: new RegExp(`^${name}`) })
      .first()
      .click();
}

/** A point of a chart, by its shares of the width and of the height. */
export async function pointIn(chart: Locator, across: number, down = 0.5) {
  await chart.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await chart.boundingBox();
  return [x + across * width, y + down * height] as const;
}
