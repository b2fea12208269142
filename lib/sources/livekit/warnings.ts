export const WARNING = {
  splitTrace:
    "This call's spans are split over several traces, so the turn is incomplete. In Node, call provider.register() before telemetry.setTracerProvider(); in Python, upgrade livekit-agents.",
  noSpeechEnd:
    "LiveKit could not tell when the user stopped speaking, so there is no latency. The VAD missed this speech, or the session has none: add one, or make it more sensitive.",
  providerSpeechEnd:
    "The end of speech came from the provider's server, which reports it late, so there is no latency. Use a local VAD and turn detection to measure it.",
  maybeProviderSpeechEnd:
    "The transcript came no later than the end of speech. If the STT provider ends turns and there is no VAD, this latency is a lower bound: add a VAD.",
  absurdDelay:
    "LiveKit's end-of-turn or transcription delay does not fit this turn, and was ignored. Upgrade LiveKit Agents: older versions measure from a stale end of speech.",
  unknownUnit:
    "The resource has no telemetry.sdk.language, which gives the unit of LiveKit's delays, so ASR is not reported. Merge the SDK's default resource into yours.",
  lostUtterance:
    "The caller spoke, and the recogniser gave no transcript. LiveKit's spans show no error for that, and a long noise looks the same. The Python add-on tells them apart.",
  latencyDisagrees: "lk.e2e_latency disagrees with the speech spans, and was ignored.",
  impossibleTtft:
    "The model's time to first token is negative or longer than its request, so LLM is not reported. Some realtime plugins count the user's own speech: upgrade the plugin.",
} as const;
