import type { Stage } from "../stage.js";
import type { Exchange } from "./exchange.js";
import type { ModelRequest } from "./model-request.js";
import { RecentMap } from "./recent-map.js";

/** The tools that a model has called and that have no result yet, by the id of the call. */
export class ToolCalls {
  readonly #calls = new RecentMap<{ stage: Stage; request: ModelRequest; release: () => void }>();

  start(request: ModelRequest, id: string, name = "unknown"): void {
    const { exchange } = request;
    if (this.#calls.has(id) || exchange.state !== "open") return;
    request.toolCall();
    exchange.expectsMore = true;
    this.#calls.set(id, { stage: exchange.turn.tool(name), request, release: exchange.hold() });
  }

  finish(id: string, how: "end" | "cancel" | "fail" = "end"): void {
    const call = this.#calls.take(id);
    if (!call) return;
    call.release();
    if (how === "fail") call.stage.fail(new Error());
    else call.stage[how]();
  }

  runIn(exchange: Exchange): boolean {
    return [...this.#calls.values()].some(({ request }) => request.exchange === exchange);
  }

  idsOf(request: ModelRequest): string[] {
    return [...this.#calls].filter(([, call]) => call.request === request).map(([id]) => id);
  }
}
