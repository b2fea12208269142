import { greatest, groupBy, isPresent, sum } from "../base/collections";
import { GPU_METRICS } from "./catalogue";
import type { Labels, Point } from "./point";
import type { EngineSample } from "./sample";
import { asAmount, asShare, scaled, wholeSum } from "./values";

const MIB = 2 ** 20;
const SLICES_PER_GPU = 7;

type GpuFigures = Pick<EngineSample, "gpuUtilization" | "gpuMemoryUsedBytes" | "gpuMemoryTotalBytes">;

const cardOf = (labels: Labels): string => labels.UUID ?? labels.gpu_uuid ?? labels.gpu ?? "";

/** All the GPUs of one endpoint together: their mean utilisation, and the sum of their memory. */
export function gpuFigures(points: readonly Point[]): GpuFigures {
  const divided = new Set(points.filter(({ labels }) => labels.GPU_I_ID).map(({ labels }) => cardOf(labels)));
  const undivided = points.filter(({ labels }) => labels.GPU_I_ID ?? !divided.has(cardOf(labels)));
  const devices = [...groupBy(undivided, ({ labels }) => `${cardOf(labels)}/${labels.GPU_I_ID}`).values()].map(device);

  const busy = devices.flatMap(({ share, weight }) => (share === null ? [] : [{ share, weight }]));
  const weights = sum(busy.map(({ weight }) => weight));
  const withMemory = devices.filter(({ usedBytes }) => isPresent(usedBytes));
  return {
    gpuUtilization: weights > 0 ? sum(busy.map(({ share, weight }) => share * weight)) / weights : null,
    gpuMemoryUsedBytes: wholeSum(withMemory.map(({ usedBytes }) => usedBytes)),
    gpuMemoryTotalBytes: wholeSum(withMemory.map(({ totalBytes }) => totalBytes)),
  };
}

/** A GPU or a MIG instance. One that several pods share is listed once for each. */
function device(points: readonly Point[]) {
  const read = (metric: keyof typeof GPU_METRICS): number | null =>
    greatest(points.filter(({ name }) => name === GPU_METRICS[metric]).map(({ value }) => asAmount(value)));
  const totalMib = read("totalMib") ?? wholeSum([read("usedMib"), read("freeMib"), read("reservedMib") ?? 0]);
  const totalBytes =
    read("bufferBytes") ??
    wholeSum([read("bufferUsedBytes"), read("bufferFreeBytes"), read("bufferReservedBytes") ?? 0]);
  const slices = /^([1-7])g\./.exec(points[0]?.labels.GPU_I_PROFILE ?? "")?.[1];
  return {
    // A MIG instance has no GPU_UTIL.
    share:
      asShare(scaled(read("percentBusy"), 0.01) ?? read("ratioBusy")) ??
      asShare(read("engineActive") ?? read("engineRatio") ?? read("shareBusy")),
    weight: slices ? Number(slices) : SLICES_PER_GPU,
    usedBytes: scaled(read("usedMib"), MIB) ?? read("bufferUsedBytes") ?? read("usedBytes"),
    totalBytes: scaled(totalMib, MIB) ?? totalBytes ?? read("totalBytes"),
  };
}
