import type { Device } from "../client/client";
import { find } from "./find";

/** The conversation on the page: a card for each turn, newest first, linked to its waterfall. */
export class Transcript {
  readonly #cards = new Map<string, HTMLElement>();
  #playing: string | undefined;

  constructor(private readonly dashboardUrl: string) {}

  show(message: Parameters<Device["show"]>[0]): void {
    if (message.type === "answer") this.#playing = message.turn;
    else if (message.type === "caption") this.#write(message.turn, `.${message.speaker}`, message.text);
    else if (message.type === "failure") this.#write(message.turn, ".bad", message.message);
    else if (message.type === "end" && message.how !== "complete" && this.#playing)
      this.#write(this.#playing, "span", "Interrupted.");
    else if (message.type === "report" && message.report.waitMs !== undefined) {
      const waitMs = Math.round(message.report.waitMs).toLocaleString("en-US");
      this.#write(message.report.turn, "span", `You waited ${waitMs} ms.`);
    }
  }

  #write(turn: string, selector: string, text: string): void {
    const element = find(selector, HTMLElement, this.#cards.get(turn) ?? this.#newCard(turn));
    element.hidden = false;
    element.append(`${text} `);
  }

  #newCard(turn: string): HTMLElement {
    const card = find("li", HTMLElement, document.importNode(find("template", HTMLTemplateElement).content, true));
    find("a", HTMLAnchorElement, card).href = `${this.dashboardUrl}/turn/?id=${encodeURIComponent(turn)}`;
    find("ol", HTMLElement).prepend(card);
    this.#cards.set(turn, card);
    return card;
  }
}
