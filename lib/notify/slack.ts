import type { Notification } from "./notification";
import { fit, headline, linksOf, MOST_FIGURES } from "./text";

export const MOST = { header: 150, section: 3000, field: 2000 };
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
export const escape = (character: string): string => ENTITIES[character] ?? character;

/** Slack has no escape for * _ or `, so whatever can come from a span is sent as plain text. */
export const plain = (text: string, most: number): object => ({
  type: "plain_text",
  text: fit(text, most, escape),
  emoji: false,
});

/** For a context block. `text` is markup, so it must not come from a span. */
export const linkElements = (links: readonly { href: string; text: string }[]): object[] =>
  links
    .map(({ href, text }) => `<${href.replace(/[<>|\s]/g, encodeURIComponent).replace(/&/g, escape)}|${text}>`)
    .filter((link) => link.length <= MOST.section)
    .map((text) => ({ type: "mrkdwn", text, verbatim: true }));

export function slackMessage(notification: Notification): object {
  const { summary, cause, figures } = notification;
  const paragraphs = [summary, cause?.text ?? ""].filter((text) => text.trim() !== "");
  const fields = figures.slice(0, MOST_FIGURES).map(({ label, value }) => plain(`${label}\n${value}`, MOST.field));
  const links = linkElements(linksOf(notification));
  return {
    // What a phone's notification shows.
    text: fit(`${headline(notification)}. ${summary}`, MOST.section, escape),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: "header", text: plain(headline(notification), MOST.header) },
      ...paragraphs.map((text) => ({ type: "section", text: plain(text, MOST.section) })),
      ...(fields.length > 0 ? [{ type: "section", fields }] : []),
      ...(links.length > 0 ? [{ type: "context", elements: links }] : []),
    ],
  };
}
