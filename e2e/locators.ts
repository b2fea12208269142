import type { Page } from "@playwright/test";

export const group = (page: Page, name: string) => page.getByRole("group", { name, exact: true });
export const panel = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
