export type { Clock } from "./clock.js";
export { ATTRIBUTE, EVENT, SPAN } from "./convention.js";
export type { Conversation, ConversationOptions } from "./conversation.js";
export type { Overlap, OverlapStrategy } from "./overlap.js";
export type { StageOptions, Usage } from "./stage-facts.js";
export type { Stage } from "./stage.js";
export { startTurnscope, type Turnscope, type TurnscopeOptions } from "./start.js";
export type { PlaybackReport, Turn } from "./turn.js";
