import type { ReactNode } from "react";
import { formatMs, formatShare } from "../../lib/base/wording";
import type { EngineKind } from "../../lib/engines/sample";
import type { Replica } from "../../lib/queueing/pools";
import { formatDepth } from "../../lib/queueing/verdict-wording";
import { useView } from "../hooks/use-view";
import { NotReported, NumberHeadings, Scrolling } from "../ui/panel";
import { formatMoment } from "../ui/time";
import styles from "./queueing.module.css";

const KIND_LABELS: Record<EngineKind, string> = {
  vllm: "vLLM",
  sglang: "SGLang",
  triton: "Triton",
  tgi: "TGI",
  llamacpp: "llama.cpp",
  dcgm: "DCGM",
};
const STATES: Record<Replica["state"], [label: string, tone: string]> = {
  ready: ["Ready", "good"],
  down: ["Down", "bad"],
  gone: ["Gone", "muted"],
};

const COLUMNS = [
  ["Waiting", "waiting", formatDepth],
  ["Running", "running", formatDepth],
  ["Mean queue time", "queueMs", formatMs],
  ["KV cache", "kvCacheUsage", formatShare],
  ["Prefix hits", "prefixCacheHitRate", formatShare],
  ["GPU use", "gpuUtilization", formatShare],
  ["GPU memory", "gpuMemoryUsage", formatShare],
] as const;

export function ReplicaTable({ replicas }: { replicas: Replica[] }): ReactNode {
  const { timeZone } = useView();
  const columns = COLUMNS.filter(([, name], index) => index === 0 || replicas.some((one) => one[name] !== null));
  return (
    <Scrolling label="Replicas and their figures">
      <table>
        <thead>
          <tr>
            <th scope="col">Pool and replica</th>
            <th scope="col">Kind</th>
            <th scope="col">State</th>
            <NumberHeadings titles={[...columns.map(([label]) => label), "Sampled"]} />
          </tr>
        </thead>
        <tbody>
          {replicas.map((one) => (
            <tr key={`${one.pool} ${one.replica}`}>
              <th scope="row">
                {one.pool} <span className="muted">{one.replica}</span>
              </th>
              <td>
                {one.kind ? KIND_LABELS[one.kind] : <NotReported />}{" "}
                <span className="muted">{one.models.join(", ")}</span>
              </td>
              <td className={STATES[one.state][1]}>{STATES[one.state][0]}</td>
              {one.state === "ready" ? (
                columns.map(([label, name, format]) => {
                  const value = one[name];
                  return (
                    <td key={label} className="number">
                      {value === null ? <Missing replica={one} name={name} /> : format(value)}
                    </td>
                  );
                })
              ) : (
                <td colSpan={columns.length} className={`${styles.reason} ${one.state === "gone" ? "muted" : ""}`}>
                  {one.state === "gone" ? "No longer sampled" : one.downReason}
                </td>
              )}
              <td className="number muted">{formatMoment(one.at, timeZone)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scrolling>
  );
}

/** A GPU has no queue to report, and a mean over no requests is no gap in the data. */
function Missing({ replica, name }: { replica: Replica; name: (typeof COLUMNS)[number][1] }): ReactNode {
  const isOfGpu = name.startsWith("gpu");
  const applies = replica.kind === "dcgm" ? isOfGpu : !isOfGpu && !replica.emptyMeans.some((one) => one === name);
  return applies ? <NotReported /> : <span className="muted">–</span>;
}
