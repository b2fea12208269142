import { groupBy } from "../base/collections";
import { compareText, type Span } from "./span";

const byStart = (a: Span, b: Span): number => a.startUs - b.startUs || compareText(a.spanId, b.spanId);

/** One trace's spans, without duplicates and in start order, whatever order they came in. */
export class SpanTree {
  readonly spans: readonly Span[];
  readonly #byId = new Map<string, Span>();
  readonly #byParent: Map<string | null, Span[]>;
  /** The tree that `without` made this one from, or else this one. */
  readonly whole: SpanTree;

  constructor(received: Iterable<Span>, whole?: SpanTree) {
    this.whole = whole ?? this;
    for (const span of received) {
      const twin = this.#byId.get(span.spanId);
      // Two different spans with one id: the winner must not depend on which came first.
      if (!twin || fingerprint(span) > fingerprint(twin)) this.#byId.set(span.spanId, span);
    }
    this.spans = [...this.#byId.values()].sort(byStart);
    this.#byParent = groupBy(this.spans, (span) => span.parentId);
  }

  without(isHidden: (span: Span) => boolean): SpanTree {
    const shown = this.spans.filter((span) => !isHidden(span));
    return shown.length < this.spans.length ? new SpanTree(shown, this.whole) : this;
  }

  get(spanId: string | null): Span | undefined {
    return spanId === null ? undefined : this.#byId.get(spanId);
  }

  named(...names: string[]): Span[] {
    return this.spans.filter((span) => names.includes(span.name));
  }

  children(spanId: string): readonly Span[] {
    return this.#byParent.get(spanId) ?? [];
  }

  /** Everything below a span, which need not have arrived itself. Branches that `prune` matches are left out. */
  descendants(spanId: string, prune: (span: Span) => boolean = () => false): Span[] {
    const found = this.children(spanId).filter((span) => span.spanId !== spanId && !prune(span));
    for (const span of found) {
      // A span has one parent, so the only possible loop leads back to the start.
      for (const child of this.children(span.spanId)) if (child.spanId !== spanId && !prune(child)) found.push(child);
    }
    return found.sort(byStart);
  }

  /** The span itself or its nearest ancestor that matches. */
  closest(span: Span, matches: (span: Span) => boolean): Span | undefined {
    let current: Span | undefined = span;
    for (let steps = 0; current && steps <= this.spans.length; steps++) {
      if (matches(current)) return current;
      current = this.get(current.parentId);
    }
    return undefined;
  }
}

function fingerprint(span: Span): string {
  const { endUs, startUs, name, parentId, scope, failed, attributes, removed, droppedBySender, resource } = span;
  const events = span.events.map((event) => [event.name, event.timeUs, event.attributes]);
  return JSON.stringify([
    endUs,
    startUs,
    name,
    parentId,
    scope,
    failed,
    attributes,
    removed,
    droppedBySender,
    resource,
    events,
  ]);
}
