import { writeWav } from "../../caller/wav";
import { SAMPLE_RATE } from "./pcm";

export const wavOf = (...tracks: Int16Array[]): Buffer => writeWav(SAMPLE_RATE, ...tracks);
