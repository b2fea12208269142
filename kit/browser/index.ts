export { PlaybackMeter, type ClientReport, type NetworkFigures, type PlaybackMeterOptions } from "./playback-meter.js";
