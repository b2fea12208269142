export { PlaybackMeter, type PlaybackMeterOptions } from "./playback-meter.js";
export type { ClientReport, NetworkFigures } from "./report.js";
export {
  measureStreams,
  type Cue,
  type StreamMeter,
  type StreamMeterOptions,
  type StreamReport,
} from "./stream-meter.js";
export { readWebRtc, webRtcFigures, type WebRtcFigures, type WebRtcSnapshot } from "./webrtc-stats.js";
