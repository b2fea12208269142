export const WARNING = {
  instantSpans:
    "Pipecat before 1.2.0 does not time speech synthesis, so TTS is not reported and its wait is under Other. Upgrade pipecat-ai.",
  noMetrics:
    "A request has no time to first byte, so its stage is not reported. Set enable_metrics=True in PipelineParams.",
  staleTtfb:
    "An LLM request repeats or outlasts its time to first byte, so that stage is not reported. Turn off report_only_initial_ttfb.",
  earlyTranscript: "The transcript came before the end of speech, so ASR has no duration of its own.",
  mixed:
    "The stage spans do not fit this turn, so its breakdown is left out. Before 0.0.103, calls in one process mix their spans: upgrade pipecat-ai.",
  noStages:
    "The turn has no stt, llm or tts spans, so there is no breakdown. Its services may not be traced, or their spans went to another trace: upgrade pipecat-ai.",
  realtime:
    "This Pipecat does not time a speech-to-speech model's replies, so there is no breakdown. Upgrade pipecat-ai, or use the Python add-on.",
  wordlessStop:
    "A sound with no transcript stopped this answer. It is not counted as a barge-in; raise the VAD's start_secs or confidence if this is common.",
  estimatedStall:
    "The answer stalled. Pipecat's spans do not say when its audio ran out, so the silence is estimated from the length of the text. The Python add-on measures it.",
  lostUtterance:
    "The caller spoke, and the recogniser gave no transcript. Pipecat's spans show no error for that, so the times are estimates. The Python add-on records the error.",
  earlierSound:
    "Seconds before this utterance there was a sound that gave no transcript: a noise, or speech that the recogniser lost and nobody answered. The Python add-on tells them apart.",
} as const;

/** Why an utterance has no latency. */
export const UNMEASURED = {
  tooOld: "This Pipecat is too old to say when the user stopped speaking. Upgrade pipecat-ai to 1.2.0 or later.",
  missedByVad:
    "Pipecat measured no latency: the voice detector missed this speech, or the provider decides when turns end. Use a local VAD analyzer, or make it more sensitive.",
  closedEarly:
    "Pipecat closed its turn span before the answer, and a stage has no time to first byte. Set enable_metrics=True, or use the Python add-on.",
  keypadTimeout:
    "Pipecat's spans do not say when the last key was pressed, unless it was #. Use the Python add-on to time keypad turns.",
  realtime:
    "Pipecat measured no latency for this speech-to-speech reply. Add a local VAD analyzer beside the provider's turn detection, or use the Python add-on.",
  noTranscript:
    "The caller made a sound that gave no transcript, and the call ended with no answer. Check the recogniser's logs; the Python add-on tells its errors from noise.",
} as const;
