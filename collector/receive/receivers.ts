import { MetricsRequest } from "../../lib/otlp/metric-messages";
import { decodeMetricsJson, decodeMetricsProtobuf } from "../../lib/otlp/metrics";
import type { MetricsAcceptance, MetricsIntake } from "../engines/metrics-intake";
import type { Acceptance, Intake } from "./intake";
import type { Refusal } from "./refusal";
import { refusalOfFields } from "./request-memory";

/** Where each OTLP signal goes, whichever protocol brought it. */
export interface Receivers {
  traces: Intake;
  metrics: MetricsIntake;
}

export type Receive = (body: Buffer, isProtobuf: boolean) => Promise<Acceptance | MetricsAcceptance | Refusal>;

export const receiveMetrics =
  ({ traces, metrics }: Receivers): Receive =>
  async (body, isProtobuf) => {
    const refusal = refusalOfFields(body, isProtobuf ? MetricsRequest : "json");
    if (refusal) return traces.refuse(refusal.refused, refusal.message);
    return metrics.receive((isWanted) =>
      isProtobuf ? decodeMetricsProtobuf(body, isWanted) : decodeMetricsJson(body.toString() || "{}", isWanted),
    );
  };
