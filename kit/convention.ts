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
  runOn: "voice.run_on",
  callStart: "voice.call_start",
  waiting: "voice.waiting",
} as const;

export const EVENT = {
  speechStart: "user.speech_start",
  speechEnd: "user.speech_end",
  committed: "turn.committed",
  firstAudio: "agent.first_audio",
  audioPaused: "agent.audio_paused",
  audioResumed: "agent.audio_resumed",
  lastAudio: "agent.last_audio",
  firstChunk: "first_chunk",
  outputReady: "output_ready",
  overlapDetected: "detected",
  audioStopped: "audio_stopped",
} as const;

export const ATTRIBUTE = {
  conversationId: "gen_ai.conversation.id",
  endReason: "voice.end_reason",
  turnIndex: "voice.turn.index",
  noise: "voice.turn.noise",
  observes: "voice.turn.observes",
  pausesMs: "voice.turn.pauses_ms",
  noReply: "voice.turn.no_reply",
  input: "voice.turn.input",
  framework: "voice.framework",
  agentName: "gen_ai.agent.name",
  flowNode: "voice.flow.node",
  loopLagMs: "voice.agent.loop_lag_ms",
  inputLagMs: "voice.agent.input_lag_ms",
  transport: "voice.transport",
  architecture: "voice.architecture",
  provider: "gen_ai.provider.name",
  model: "gen_ai.request.model",
  inputTokens: "gen_ai.usage.input_tokens",
  cachedTokens: "gen_ai.usage.cache_read.input_tokens",
  outputTokens: "gen_ai.usage.output_tokens",
  reasoningTokens: "gen_ai.usage.reasoning.output_tokens",
  audioInputTokens: "gen_ai.usage.audio.input_tokens",
  cachedAudioTokens: "gen_ai.usage.audio.cache_read.input_tokens",
  audioOutputTokens: "gen_ai.usage.audio.output_tokens",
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
  background: "voice.background",
  chunks: "voice.stream.chunks",
  longestGapMs: "voice.stream.longest_gap_ms",
  heldMs: "voice.stream.held_ms",
  realTimeFactor: "voice.real_time_factor",
  runOnAtLeast: "voice.run_on.at_least",
  text: "voice.tts.text",
  markdown: "voice.tts.markdown_marks",
  splitNumbers: "voice.tts.split_numbers",
  starvedMs: "voice.tts.starved_ms",
  generatedMs: "voice.output.generated_ms",
  heardMs: "voice.output.heard_ms",
  unheardMs: "voice.output.unheard_ms",
  unheardCharacters: "voice.output.unheard_characters",
  unheardTokens: "voice.output.unheard_tokens",
  overlapWords: "voice.overlap.words",
  overlapStrategy: "voice.overlap.strategy",
  clientWaitMs: "voice.client.wait_ms",
  clientBufferMs: "voice.client.buffer_ms",
  clientUnderruns: "voice.client.underruns",
  clientPlayedMs: "voice.client.played_ms",
  clientRttMs: "voice.client.rtt_ms",
  clientJitterMs: "voice.client.jitter_ms",
  clientPacketLoss: "voice.client.packet_loss",
  clientMalformed: "voice.client.malformed",
  /** On the resource: the calls are made up. */
  simulated: "turnscope.simulated",
} as const;

/** A sender reports pauses only if it sees every one of this length or more. */
export const SHORTEST_PAUSE_MS = 100;
/** Of more pauses than this, the longest are kept. */
export const MOST_PAUSES = 32;

export const TAG_PREFIX = "voice.tag.";
export const SCORE_PREFIX = "voice.score.";

/** The instrumentation scope of the Python add-on's spans. */
export const ADD_ON_SCOPE = "turnscope_agents";
