// Which channel is the agent's. No one sign is sure, and a wrong choice gives wrong figures, so several must agree.
import { sum } from "../base/collections";
import { groupNear } from "../base/intervals";
import type { HeardCall, Side } from "../sources/recording/heard-call";
import type { Channels } from "./listen";

export const CHANNEL_NAMES = ["left", "right"] as const;
export type ChannelName = (typeof CHANNEL_NAMES)[number];

/** On a call that the agent places, a person is first, with "Hello?". */
const SHORTEST_GREETING_MS = 900;
/** Speech that begins this soon was under way when the recording began. */
const UNDER_WAY_MS = 30;
/** Nearly all recorders put the caller on the left. */
const FOR_THE_RIGHT = 1;
const DECIDES = { right: 1.5, left: -2 };

/** The signs that this side is the agent's. */
function signsOf(own: Side, other: Side): number {
  const [first, otherFirst] = [own, other].map(({ speech }) => groupNear(speech, 600)[0]);
  if (!first || !otherFirst) return 0;
  const speakingMs = ({ speech }: Side): number => sum(speech.map(({ from, to }) => to - from));
  const greets =
    first.from < otherFirst.from && first.from > UNDER_WAY_MS && first.to - first.from >= SHORTEST_GREETING_MS;
  const hasLastWord = (own.speech.at(-1)?.to ?? 0) > (other.speech.at(-1)?.to ?? 0);
  const isInterrupted = own.cutOffs.some((ms) => other.speech.some(({ from, to }) => from < ms && ms < to));
  const hasNoRoomNoise = own.noiseDb < other.noiseDb - 10;
  const saysMore = speakingMs(own) > 1.5 * speakingMs(other);
  return (
    2 * Number(greets) + 1.5 * Number(hasNoRoomNoise) + Number(hasLastWord) + Number(isInterrupted) + Number(saysMore)
  );
}

/** Null where it is unclear. */
export function findAgentChannel({ left, right }: Channels): ChannelName | null {
  const score = FOR_THE_RIGHT + signsOf(right, left) - signsOf(left, right);
  return score >= DECIDES.right ? "right" : score <= DECIDES.left ? "left" : null;
}

export const asCall = ({ lengthMs, left, right }: Channels, agentChannel: ChannelName): HeardCall =>
  agentChannel === "right" ? { lengthMs, caller: left, agent: right } : { lengthMs, caller: right, agent: left };
