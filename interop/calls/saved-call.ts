import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeProtobuf } from "../../lib/otlp/protobuf";
import type { Span } from "../../lib/spans/span";
import type { Truth } from "./truth";
import type { VendorRequest } from "./vendor";

const ADD_ON_SCOPE = "turnscope_agents";

/** Which spans the product is given. */
export type Instrumentation = "framework" | "add-on";

export interface SavedCall {
  truth: Truth;
  vendorLog: VendorRequest[];
  /** The bodies of the agent's exports, in the order that they came. */
  exports: Buffer[];
  frameworkSpans: Span[];
  hasAddOn: boolean;
}

/** Reads a folder that `recordCall` wrote. */
export function loadCall(folder: string): SavedCall {
  const readJson = (name: string): unknown => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const bytes = readFileSync(join(folder, "spans.otlp.pb"));
  let end = 0;
  const exports = (readJson("batches.json") as { bytes: number }[]).map((batch) =>
    bytes.subarray(end, (end += batch.bytes)),
  );
  const { spans } = decodeProtobuf(bytes);
  const frameworkSpans = spans.filter(({ scope }) => scope !== ADD_ON_SCOPE);
  return {
    truth: readJson("truth.json") as Truth,
    vendorLog: readJson("vendor.json") as VendorRequest[],
    exports,
    frameworkSpans,
    hasAddOn: frameworkSpans.length < spans.length,
  };
}
