import { known, type NetworkFigures } from "./report.js";

/** The counters of the incoming audio at one moment. A browser may lack any of them. */
export interface WebRtcSnapshot {
  audio?: RTCInboundRtpStreamStats;
  rttSeconds?: number;
}

export interface WebRtcFigures extends NetworkFigures {
  /** The mean time that audio spent in the jitter buffer. */
  bufferMs?: number;
  /** How often the browser had to make up audio that was late or lost. */
  underruns?: number;
}

/** Never rejects. With several incoming audio tracks, it needs to be told which. */
export async function readWebRtc(connection: RTCPeerConnection, track?: MediaStreamTrack): Promise<WebRtcSnapshot> {
  const all: (RTCInboundRtpStreamStats & RTCIceCandidatePairStats & RTCTransportStats & { selected?: boolean })[] = [];
  try {
    (await connection.getStats()).forEach((entry: (typeof all)[number]) => all.push(entry));
  } catch {
    return {};
  }
  const incoming = all.filter(({ type, kind }) => type === "inbound-rtp" && kind === "audio");
  const audio = incoming.length === 1 ? incoming[0] : incoming.find((entry) => entry.trackIdentifier === track?.id);
  const pairId = all.find(({ id }) => id === audio?.transportId)?.selectedCandidatePairId;
  return { audio, rttSeconds: all.find(({ id, selected }) => id === pairId || selected)?.currentRoundTripTime };
}

/** What happened between two snapshots. Round-trip time and jitter are the browser's estimates at the later one. */
export function webRtcFigures(before: WebRtcSnapshot, after: WebRtcSnapshot): WebRtcFigures {
  // No counters are there before the first packet, and a new stream starts its own from 0.
  const base = before.audio?.id === after.audio?.id ? before.audio : undefined;
  type Counter = "packetsLost" | "packetsReceived" | "concealmentEvents" | `jitterBuffer${"Delay" | "EmittedCount"}`;
  const grown = (counter: Counter): number => (after.audio?.[counter] ?? NaN) - (base?.[counter] ?? 0);
  // A packet that comes late lowers the count of those lost.
  const lost = Math.max(0, grown("packetsLost"));
  return known({
    rttMs: (after.rttSeconds ?? NaN) * 1000,
    jitterMs: (after.audio?.jitter ?? NaN) * 1000,
    packetLoss: lost / (lost + grown("packetsReceived")),
    bufferMs: (grown("jitterBufferDelay") / grown("jitterBufferEmittedCount")) * 1000,
    underruns: grown("concealmentEvents"),
  });
}
