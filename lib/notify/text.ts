import type { Notification } from "./notification";

const CONTROL_CHARACTERS = /[^\P{Cc}\n\t]/gu;
const encoder = new TextEncoder();

/**
 * Escapes text and cuts it to `most` UTF-8 bytes, never inside a character or an escape. Receivers differ on what a
 * character is, and bytes are the strictest count.
 */
export function fit(text: string, most: number, escape = (character: string): string => character): string {
  const pieces: string[] = [];
  let [bytes, beforeEllipsis] = [0, 0];
  for (const character of text.toWellFormed().replace(CONTROL_CHARACTERS, " ")) {
    const piece = escape(character);
    bytes += encoder.encode(piece).length;
    if (bytes > most) return `${pieces.slice(0, beforeEllipsis).join("")}…`;
    pieces.push(piece);
    if (bytes <= most - 3) beforeEllipsis = pieces.length;
  }
  return pieces.join("");
}

export function headline({ event, severity, slo }: Notification): string {
  const lead = {
    opened: severity === "page" ? "Page" : "Ticket",
    escalated: `Escalated to ${severity}`,
    updated: "New cause",
    resolved: "Resolved",
    test: "Test",
  };
  return `${lead[event]}: ${slo}`;
}

export const MOST_FIGURES = 10;
const MOST_URL_LENGTH = 2000;

/** An address that is cut short leads somewhere else, so one that is too long is left out. */
export const linksOf = ({ dashboardUrl, exampleUrls }: Notification): { href: string; text: string }[] =>
  [
    { href: dashboardUrl, text: "Dashboard" },
    ...exampleUrls.slice(0, 3).map((href, position) => ({ href, text: `Example turn ${position + 1}` })),
  ].filter(({ href }) => href !== "" && href.length <= MOST_URL_LENGTH);
