import type { Denial } from "../../lib/access/roles";
import type { Site } from "../../lib/access/sites";
import type { Gate } from "./gate";

export interface Guarding {
  gate: Gate;
  site: Site;
  /** Exporters do not retry a refusal, so what they sent is lost and someone must be told. */
  onRefusedExport: (from: string, denial: Denial) => void;
}
