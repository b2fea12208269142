import { ATTRIBUTE } from "../../../kit/convention";
import type { Settings } from "../../settings";
import type { SpanTree } from "../../spans/span-tree";
import type { TimelineTurn } from "../../turns/timeline";
import type { Source } from "../source";
import { joinHeard } from "./join";
import { isRecording, RECORDING_KEYS, RECORDING_SPAN, recordingIn } from "./span";
import { heardTurns } from "./turns";

/** It is the source of a call that has nothing else. Its turns come from `withRecording`, as they do for any other. */
export const recording: Source = {
  name: "recording",
  recognises: isRecording,
  keptStrings: RECORDING_KEYS,
  keepsNumber: () => false,
  callSpanName: RECORDING_SPAN,
  turnSpanName: RECORDING_SPAN,
  comesAfterCall: true,
  conversationIdKeys: [ATTRIBUTE.conversationId],
  callOf: () => null,
  read: () => [],
};

/** A call's traced turns with what its recording adds to them, and the turns that only the recording has. */
export function withRecording(traced: TimelineTurn[], tree: SpanTree, { thresholds }: Settings): TimelineTurn[] {
  const stored = recordingIn(tree);
  if (!stored) return traced;
  return joinHeard(traced, heardTurns(stored, thresholds));
}
