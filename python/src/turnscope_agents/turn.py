"""What one utterance, or one unasked speech of the agent, led to."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from opentelemetry.trace import SpanContext

from .convention import MOST_PAUSES, SHORTEST_PAUSE_MS, Attribute, Event, Span
from .request import Request
from .spans import Attributes, Destination, Moment, new_context

MOST_REQUESTS = 256
MOST_INTERVALS = 64


@dataclass
class Interval:
    start: float
    end: float | None = None


@dataclass
class Sound(Interval):
    #: The silences too short for the detector to report, in seconds. None unless the audio showed them.
    pauses: list[float] | None = None


@dataclass
class Overlap:
    """A sound of the user's over the answer of another turn."""

    answer: "Turn"
    sound: Interval
    detected_at: float | None = None
    stopped_at: float | None = None


class Turn:
    def __init__(self, call: SpanContext, at: float, attributes: Attributes) -> None:
        self.attributes = attributes
        self.started_at = at
        self.speech: list[Sound] = []
        #: None until the recogniser has said, and 0 if it heard no words.
        self.words: int | None = None
        self.committed_at: float | None = None
        #: False where the commit is only inferred from the answer, so that its time is not reported.
        self.is_commit_timed = True
        self.first_audio_at: float | None = None
        self.last_audio_at: float | None = None
        self.finished_at: float | None = None
        self.requests: list[Request] = []
        #: This turn's sounds over other turns' answers.
        self.overlaps: deque[Overlap] = deque(maxlen=MOST_INTERVALS)
        self.is_playing = False
        self._pauses: list[Interval] = []
        self._unwritten: list[Request] = []
        self._call = call
        self.context = new_context(call)

    @property
    def speech_ended_at(self) -> float | None:
        return self.speech[-1].end if self.speech else None

    @property
    def is_recognising(self) -> bool:
        return any(request.name == Span.ASR and request.is_open for request in self.requests)

    @property
    def has_failed(self) -> bool:
        return any(request.has_failed for request in self.requests)

    @property
    def is_noise(self) -> bool:
        was_only_heard = all(request.name == Span.ASR and request.ready_at for request in self.requests)
        return self.words == 0 and was_only_heard and self.first_audio_at is None

    @property
    def has_unwritten_requests(self) -> bool:
        return bool(self._unwritten)

    def request(self, name: str, at: float, attributes: Attributes) -> Request:
        """`name` is `Span.ASR`, `LLM`, `TTS` or `TOOL`."""
        request = Request(name, self.context, at, dict(attributes))
        if len(self.requests) < MOST_REQUESTS:
            self.requests.append(request)
            self._unwritten.append(request)
        return request

    def transcribed(self, words: int) -> None:
        self.words = (self.words or 0) + words

    def audio(self, first: float, last: float) -> None:
        """Audible samples were played from `first` to `last`. It ends a pause."""
        if self.first_audio_at is None:
            self.first_audio_at = first
        elif not self.is_playing and self.last_audio_at is not None and first > self.last_audio_at:
            self._keep_pause(self.last_audio_at, first)
        self.last_audio_at = max(last, self.last_audio_at or last)
        self.is_playing = True

    def audio_paused(self) -> None:
        """The audio ran dry or was held. If more follows, the silence since the last audible sample is a stall."""
        self.is_playing = False

    def audio_cleared(self, at: float) -> None:
        """Audio that was due to play after `at` was thrown away."""
        if self.first_audio_at is not None and self.first_audio_at > at:
            self.first_audio_at = self.last_audio_at = None
        elif self.last_audio_at is not None:
            self.last_audio_at = min(self.last_audio_at, at)
        self._pauses = [pause for pause in self._pauses if pause.start < at]
        self.is_playing = False

    def finish(self, at: float, *, stalled: bool = False) -> None:
        """The answer has played, or was given up. `stalled`: the caller was left waiting for the rest of it."""
        if self.finished_at is not None:
            return
        if stalled and self.last_audio_at is not None:
            self._pauses.append(Interval(self.last_audio_at))
        self.finished_at = at
        self.is_playing = False

    def note_lag(self, key: str, seconds: float) -> None:
        """Keeps the worst `Attribute.LOOP_LAG_MS` or `INPUT_LAG_MS`."""
        earlier = self.attributes.get(key)
        self.attributes[key] = max(round(seconds * 1000), earlier if isinstance(earlier, int) else 0)

    def write(self, destination: Destination, now: float) -> None:
        end = max(self.finished_at or now, self.last_audio_at or 0)
        destination.write(
            Span.TURN,
            self.context,
            self._call,
            start=self.started_at,
            end=end,
            attributes=self.attributes
            | {Attribute.NOISE: self.is_noise or None, Attribute.PAUSES_MS: self._format_pauses()},
            events=[*self._moments(), (Event.LAST_AUDIO, self.last_audio_at)],
        )
        for overlap in self.overlaps:
            destination.write(
                Span.OVERLAP,
                new_context(self._call),
                overlap.answer.context,
                start=overlap.sound.start,
                end=overlap.sound.end or end,
                attributes={Attribute.OVERLAP_WORDS: self.words},
                events=[(Event.OVERLAP_DETECTED, overlap.detected_at), (Event.AUDIO_STOPPED, overlap.stopped_at)],
            )
        # Otherwise each interrupted turn would keep the one before it in memory.
        self.overlaps.clear()

    def write_waiting(self, destination: Destination, now: float) -> None:
        destination.write(
            Span.WAITING,
            new_context(self._call),
            self.context,
            start=now,
            end=now,
            attributes=self.attributes,
            events=self._moments(),
        )

    def write_requests(self, destination: Destination, ended_before: float) -> None:
        for request in list(self._unwritten):
            if request.ended_at is not None and request.ended_at <= ended_before:
                self._unwritten.remove(request)
                request.write(destination)

    def _keep_pause(self, start: float, end: float) -> None:
        self._pauses.append(Interval(start, end))
        if len(self._pauses) > MOST_INTERVALS:
            self._pauses.remove(min(self._pauses, key=lambda pause: (pause.end or end) - pause.start))

    def _format_pauses(self) -> str | None:
        """The user's pauses, if all are known. At the limit, a dropped sound would pass for one."""
        if not 0 < len(self.speech) < MOST_INTERVALS or any(sound.pauses is None for sound in self.speech):
            return None
        seconds = [pause for sound in self.speech for pause in sound.pauses or []]
        seconds += [after.start - (before.end or after.start) for before, after in pairwise(self.speech)]
        longest = sorted((round(pause * 1000) for pause in seconds), reverse=True)[:MOST_PAUSES]
        return ",".join(str(ms) for ms in longest if ms >= SHORTEST_PAUSE_MS)

    def _moments(self) -> list[Moment]:
        moments: list[Moment] = []
        for speech in self.speech:
            moments += [(Event.SPEECH_START, speech.start), (Event.SPEECH_END, speech.end)]
        committed_at = self.committed_at if self.is_commit_timed else None
        moments += [(Event.COMMITTED, committed_at), (Event.FIRST_AUDIO, self.first_audio_at)]
        for pause in self._pauses:
            moments += [(Event.AUDIO_PAUSED, pause.start), (Event.AUDIO_RESUMED, pause.end)]
        return moments
