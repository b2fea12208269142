export const WARNING = {
  instantSpans:
    "Pipecat before 1.2.0 does not time speech synthesis, so TTS is not reported and its wait is under Other. Upgrade pipecat-ai.",
  tooOld:
    "This Pipecat is too old to say when the user stopped speaking, so there is no latency. Upgrade pipecat-ai to 1.2.0 or later.",
  noMetrics:
    "A request has no time to first byte, so its stage is not reported. Set enable_metrics=True in PipelineParams.",
  staleTtfb:
    "An LLM request repeats or outlasts its time to first byte, so that stage is not reported. Turn off report_only_initial_ttfb.",
  earlyTranscript: "The transcript came before the end of speech, so ASR has no duration of its own.",
  noSpeechEnd:
    "Pipecat measured no latency: the voice detector missed this speech, or the provider decides when turns end. Use a local VAD analyzer, or make it more sensitive.",
  inferred:
    "Pipecat's turn span has no latency for this reply (a leftover timer can close a turn early), so it is inferred from the stage spans.",
  mixed:
    "The stage spans do not fit this turn, so its breakdown is left out. Before 0.0.103, calls in one process mix their spans: upgrade pipecat-ai.",
  noStages:
    "The turn has no stt, llm or tts spans, so there is no breakdown. Its services may not be traced, or their spans went to another trace: upgrade pipecat-ai.",
  realtime:
    "Pipecat's speech-to-speech spans do not time the model reliably, so there is no breakdown. Latency needs a local VAD analyzer beside the provider's turn detection.",
  wordlessStop:
    "A sound with no transcript stopped this answer. It is not counted as a barge-in; raise the VAD's start_secs or confidence if this is common.",
} as const;
