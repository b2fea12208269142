import { sum } from "../../lib/base/collections";
import { countOf, formatCount } from "../../lib/base/wording";
import { sourceOf } from "../../lib/sources";
import { REPORT_SPAN } from "../../lib/sources/platform-report";
import { labelAt, type Span } from "../../lib/spans/span";

const MOST_LISTED = 8;

/** What some files held, to tell someone who expected turns what was there instead. */
export class SpanCensus {
  readonly #names = new Map<string, number>();
  readonly #services = new Set<string>();
  readonly #sources = new Set<string>();

  get total(): number {
    return sum([...this.#names.values()]);
  }

  get hasVoiceSpans(): boolean {
    return this.#sources.size > 0;
  }

  get hasOnlyReports(): boolean {
    return this.#names.get(REPORT_SPAN) === this.total;
  }

  add(spans: readonly Span[]): void {
    for (const span of spans) {
      this.#names.set(span.name, (this.#names.get(span.name) ?? 0) + 1);
      this.#services.add(labelAt(span.resource, "service.name") ?? "an unnamed service");
      const source = sourceOf(span);
      if (source) this.#sources.add(source.name);
    }
  }

  explainNoTurns(paths: readonly string[]): string {
    const where = paths.length > 3 ? `these ${paths.length} files` : paths.join(", ");
    const { total } = this;
    if (total === 0) return `No voice turns in ${where}: found no spans at all.`;
    if (this.hasOnlyReports)
      return `No voice turns in ${where}: nobody spoke in the ${countOf(total, "call")} reported.`;
    const names = [...this.#names]
      .sort((a, b) => b[1] - a[1])
      .map(([name, count]) => `"${name}" (${formatCount(count)})`);
    const some = (items: string[]): string =>
      items.slice(0, MOST_LISTED).join(", ") + (items.length > MOST_LISTED ? ", …" : "");
    const advice = this.hasVoiceSpans
      ? `Some are ${[...this.#sources].join(" and ")} spans, but none is part of a turn. Check that turn tracking is on and that a call's spans share one trace.`
      : "Turnscope reads the spans of its own kit (voice.turn), Pipecat (turn) and LiveKit Agents (user_turn, agent_turn).";
    return `No voice turns in ${where}.\nFound ${countOf(total, "span")} from ${some([...this.#services])}: ${some(names)}.\n${advice}`;
  }
}
