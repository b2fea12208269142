import type { TurnSpan } from "../../lib/detail/turn-spans";

export interface Bar {
  from: number;
  to: number;
  colour: string;
  /** solid: waiting or speaking; faint: streaming after its first output; striped: came to nothing, or end unknown; deciding: on the deciding path; part: a part of a request; thin: a span that is no request. */
  look: "solid" | "faint" | "striped" | "deciding" | "part" | "thin";
  title: string;
}

export interface Lane {
  name: string;
  detail?: string | null;
  figure: string;
  bars: Bar[];
  span?: TurnSpan;
  /** For a part of the request above it: that request's depth. */
  partAt?: number;
}
