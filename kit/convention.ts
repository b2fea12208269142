// The span convention. Turnscope's reader bundles this file, so it must import nothing.

export const SPAN = {
  conversation: "voice.conversation",
  turn: "voice.turn",
  asr: "voice.asr",
  llm: "voice.llm",
  tts: "voice.tts",
  tool: "voice.tool",
  overlap: "voice.overlap",
  playback: "voice.playback",
} as const;

export const EVENT = {
  speechStart: "user.speech_start",
  speechEnd: "user.speech_end",
  committed: "turn.committed",
  firstAudio: "agent.first_audio",
  audioPaused: "agent.audio_paused",
  audioResumed: "agent.audio_resumed",
  lastAudio: "agent.last_audio",
  outputReady: "output_ready",
  overlapDetected: "detected",
  audioStopped: "audio_stopped",
} as const;

export const ATTRIBUTE = {
  conversationId: "gen_ai.conversation.id",
  endReason: "voice.end_reason",
  turnIndex: "voice.turn.index",
  noise: "voice.turn.noise",
  transport: "voice.transport",
  architecture: "voice.architecture",
  provider: "gen_ai.provider.name",
  model: "gen_ai.request.model",
  inputTokens: "gen_ai.usage.input_tokens",
  cachedTokens: "gen_ai.usage.cache_read.input_tokens",
  outputTokens: "gen_ai.usage.output_tokens",
  reasoningTokens: "gen_ai.usage.reasoning.output_tokens",
  characters: "voice.usage.characters",
  audioSeconds: "voice.usage.audio_seconds",
  voice: "gen_ai.speech.voice",
  codec: "voice.codec",
  gpu: "voice.gpu.type",
  quantisation: "voice.quantisation",
  coldStart: "faas.coldstart",
  newConnection: "voice.connection.new",
  route: "voice.route",
  fallbackFrom: "voice.fallback.from",
  toolName: "gen_ai.tool.name",
  errorType: "error.type",
  queueMs: "voice.queue_ms",
  cancelled: "voice.cancelled",
  overlapWords: "voice.overlap.words",
  overlapStrategy: "voice.overlap.strategy",
  clientWaitMs: "voice.client.wait_ms",
  clientBufferMs: "voice.client.buffer_ms",
  clientUnderruns: "voice.client.underruns",
  /** On the resource: the calls are made up. */
  simulated: "turnscope.simulated",
} as const;

export const TAG_PREFIX = "voice.tag.";
