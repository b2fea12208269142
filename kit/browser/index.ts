export { PlaybackMeter, type ClientReport, type NetworkFigures, type PlaybackMeterOptions } from "./playback-meter.js";
export {
  measureStreams,
  type Cue,
  type StreamMeter,
  type StreamMeterOptions,
  type StreamReport,
} from "./stream-meter.js";
export { readWebRtc, webRtcFigures, type WebRtcFigures, type WebRtcSnapshot } from "./webrtc-stats.js";
