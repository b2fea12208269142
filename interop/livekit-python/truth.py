"""Turns the wall-clock notes into the truth file's rows. No span or metric is read."""

from call import Call, Interval, Sound, Turn

Row = dict[str, str | int | None]


def truth_rows(call: Call) -> list[Row]:
    return [_row(turn, call.sounds) for turn in call.turns]


def _row(turn: Turn, sounds: list[Sound]) -> Row:
    speech_end = turn.speech[-1].end if turn.speech else None
    first_audio = turn.playback[0].start if turn.playback else None
    answer = next((part.start for part in turn.playback if not part.is_preamble), None)
    overlap, stop_ms = _overlap(turn, sounds)
    return {
        "kind": turn.script.kind,
        "initiator": "user" if turn.speech else "agent",
        "speechStart": round(turn.speech[0].start) if turn.speech else None,
        "speechEnd": round(turn.speech[-1].end) if turn.speech else None,
        "firstAudio": round(turn.playback[0].start) if turn.playback else None,
        "lastAudio": round(turn.playback[-1].end) if turn.playback else None,
        "latencyMs": _between(speech_end, first_audio),
        "answerMs": _between(speech_end, answer),
        "asrMs": _between(speech_end, turn.transcribed),
        "llmMs": _length(turn.llm),
        "ttsMs": _length(turn.tts),
        "toolMs": _length(turn.tool),
        "overlap": overlap,
        "stopMs": stop_ms,
    }


def _overlap(turn: Turn, sounds: list[Sound]) -> tuple[str | None, int | None]:
    for part in turn.playback:
        for sound in sounds:
            if not part.start <= sound.start < part.end:
                continue
            if not part.stopped_early or part.end > sound.end:
                return "backchannel", None
            for_good = sound.has_words and part is turn.playback[-1]
            kind = "barge_in" if for_good else "false_barge_in"
            return kind, _between(sound.start, part.end)
    return None, None


def _between(start: float | None, end: float | None) -> int | None:
    return None if start is None or end is None else round(end) - round(start)


def _length(interval: Interval | None) -> int | None:
    return _between(interval.start, interval.end) if interval else None
