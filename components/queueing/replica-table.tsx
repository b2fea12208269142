import type { ReactNode } from "react";
import { formatMs, formatShare } from "../../lib/base/wording";
import type { EngineKind } from "../../lib/engines/sample";
import type { Replica } from "../../lib/queueing/pools";
import { formatDepth } from "../../lib/queueing/verdict-wording";
import { useView } from "../hooks/use-view";
import { NotReported } from "../ui/panel";
import { Across, Detail, Table, type Column } from "../ui/table";
import { formatMoment } from "../ui/time";
import { Badge, type Headline } from "../ui/verdict";

const KIND_LABELS: Record<EngineKind, string> = {
  vllm: "vLLM",
  sglang: "SGLang",
  triton: "Triton",
  tgi: "TGI",
  llamacpp: "llama.cpp",
  dcgm: "DCGM",
};
const STATES: Record<Replica["state"], [label: string, tone: Headline["tone"]]> = {
  ready: ["Ready", "good"],
  down: ["Down", "bad"],
  gone: ["Gone", "unknown"],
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
    <Table
      label="Replicas and their metrics"
      rows={replicas}
      keyOf={({ pool, replica }) => `${pool} ${replica}`}
      folds
      columns={[
        {
          title: "Pool and replica",
          kind: "prose",
          cell: ({ pool, replica }) => (
            <>
              {pool} <Detail>{replica}</Detail>
            </>
          ),
        },
        {
          title: "Kind",
          kind: "name",
          cell: ({ kind, models }) => (
            <>
              {kind ? KIND_LABELS[kind] : <NotReported />} <Detail>{models.join(", ")}</Detail>
            </>
          ),
        },
        { title: "State", cell: ({ state }) => <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge> },
        ...columns.map(([title, name, format]): Column<Replica> => ({
          title,
          kind: "number",
          cell(one) {
            if (one.state !== "ready")
              return new Across(columns.length, one.state === "gone" ? "No longer sampled" : one.downReason);
            return one[name] === null ? <Missing replica={one} name={name} /> : format(one[name]);
          },
        })),
        {
          title: "Sampled",
          kind: "number",
          cell: ({ at }) => <span className="small">{formatMoment(at, timeZone)}</span>,
        },
      ]}
    />
  );
}

/** A GPU has no queue to report, and a mean over no requests is no gap in the data. */
function Missing({ replica, name }: { replica: Replica; name: (typeof COLUMNS)[number][1] }): ReactNode {
  const isOfGpu = name.startsWith("gpu");
  const applies = replica.kind === "dcgm" ? isOfGpu : !isOfGpu && !replica.emptyMeans.some((one) => one === name);
  return applies ? <NotReported /> : <span className="muted">–</span>;
}
