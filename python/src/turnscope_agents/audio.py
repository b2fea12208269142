"""Finds where sound starts and ends in 16-bit PCM. A voice detector's own times are late by tens of milliseconds."""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .convention import SHORTEST_PAUSE_MS

Floats = NDArray[np.float64]

# About -40 dBFS. Synthesised silence and dither stay well below it.
AUDIBLE_AMPLITUDE = 330
BLOCK_SECS = 0.005
KEPT_SECS = 6
LONGEST_BACKLOG_SECS = 30
# Speech stands this far above the line's noise (10 dB), and is never quieter than about -50 dBFS.
OVER_NOISE = 3
QUIETEST_SPEECH_RMS = 100
# Closures before stop consonants are shorter than this.
LONGEST_GAP_IN_WORD_SECS = 0.15
LONGEST_GAP_IN_UTTERANCE_SECS = 0.4
SHORTEST_WORD_SECS = 0.12
LONGEST_CLICK_SECS = 0.02
# Unless this much of the speech is loud, and half of that by this margin (10 dB), soft syllables would pass for pauses.
LEAST_LOUD_SHARE = 0.4
CLEAR_MARGIN = 3
# How far a detector's estimate can be from the real edge.
MOST_LATE_SECS = 0.6
MOST_EARLY_SECS = 0.15


def find_audible(pcm: bytes | memoryview, rate: int, channels: int = 1) -> tuple[float, float] | None:
    """The seconds from the start of `pcm` to its first audible sample and to its last."""
    # The absolute value of -32768 wraps round, and is right again as unsigned.
    loud = (np.abs(_samples(pcm)).view(np.uint16) > AUDIBLE_AMPLITUDE).nonzero()[0]
    if len(loud) == 0:
        return None
    return int(loud[0]) / channels / rate, (int(loud[-1]) + 1) / channels / rate


class _Chunk(NamedTuple):
    arrived_at: float
    seconds: float
    pcm: bytes


class InputAudio:
    """The last few seconds from the caller. They are only looked at when the detector reports an edge."""

    def __init__(self) -> None:
        self._chunks: deque[_Chunk] = deque()
        self._seconds = 0.0
        #: The seconds of audio so far.
        self.position = 0.0
        #: How many of them the detector has yet to hear. They are kept too.
        self.backlog = 0.0
        self._is_holding = False

    def add(self, pcm: bytes, rate: int, channels: int, arrived_at: float) -> None:
        if len(pcm) < 2:
            return
        chunk = _Chunk(arrived_at, len(pcm) / 2 / channels / rate, pcm)
        self._chunks.append(chunk)
        self._seconds += chunk.seconds
        self.position += chunk.seconds
        extra = LONGEST_BACKLOG_SECS if self._is_holding else min(self.backlog, LONGEST_BACKLOG_SECS)
        while self._seconds > KEPT_SECS + extra:
            self._seconds -= self._chunks.popleft().seconds

    def time_at(self, position: float) -> float:
        """When the audio at an earlier `position` was spoken."""
        behind = self.position - position
        remaining = self._seconds - np.cumsum([chunk.seconds for chunk in self._chunks])
        index = int(np.argmax(remaining <= behind + 1e-6))
        return float(self._due_times()[index] - (behind - remaining[index]))

    def speech_start(self, estimate: float, since: float) -> float:
        """The first sample of the sound that the detector puts at `estimate`. The one before it ended at `since`."""
        loud = self._loud_blocks()
        loud = loud[(loud > since) & (np.abs(loud - estimate) <= MOST_LATE_SECS)]
        if len(loud) == 0:
            return estimate
        starts = loud[np.diff(loud, prepend=-np.inf) > LONGEST_GAP_IN_WORD_SECS]
        begun = starts[starts <= estimate]
        return float(begun[-1] if len(begun) else starts[0])

    def speech_end(self, estimate: float) -> float:
        """The last sample of the sound whose end the detector puts at `estimate`."""
        loud = self._loud_blocks()
        loud = loud[loud >= estimate - MOST_LATE_SECS] + BLOCK_SECS
        ends = loud[np.diff(loud, append=np.inf) > LONGEST_GAP_IN_WORD_SECS]
        # Sound that goes on after the detector heard the speech end is something else, and hides the edge.
        ends = ends[ends <= estimate + MOST_EARLY_SECS]
        last = loud[loud <= estimate]
        if len(ends) == 0 or (len(last) and last[-1] > ends[-1]):
            return estimate
        return float(ends[-1])

    def last_utterance(self, since: float) -> tuple[float, float] | None:
        """The edges of the last sound after `since` that is long enough to be a word, where no detector gave any."""
        loud = self._loud_blocks()
        loud = loud[loud > since]
        for sound in reversed(np.split(loud, (np.diff(loud) > LONGEST_GAP_IN_UTTERANCE_SECS).nonzero()[0] + 1)):
            if len(sound) * BLOCK_SECS >= SHORTEST_WORD_SECS:
                return float(sound[0]), float(sound[-1]) + BLOCK_SECS
        return None

    def hold(self) -> None:
        """Keeps the sound that has begun until `take_pauses`, as long as a backlog would be."""
        self._is_holding = True

    def take_pauses(self, start: float, end: float | None) -> list[float] | None:
        """The lengths of the silences within the held sound, or None if the audio cannot show them all."""
        was_held, self._is_holding = self._is_holding, False
        if not was_held or end is None or not self._chunks or self._due_times()[0] - self._chunks[0].seconds > start:
            return None
        shortest = SHORTEST_PAUSE_MS / 1000
        loud, clear = (
            blocks[(blocks >= start - BLOCK_SECS) & (blocks < end + shortest)]
            for blocks in (self._loud_blocks(), self._loud_blocks(CLEAR_MARGIN))
        )
        if len(loud) * BLOCK_SECS <= LEAST_LOUD_SHARE * max(end - start, 0) or len(clear) < len(loud) / 2:
            return None
        # Noise that hides the end of the speech hides its pauses too.
        if abs(loud[-1] - end) > shortest / 2:
            return None
        sounds = np.split(loud, (np.diff(loud) > shortest / 2).nonzero()[0] + 1)
        sounds = [sound for sound in sounds if len(sound) * BLOCK_SECS > LONGEST_CLICK_SECS]
        return [float(after[0] - before[-1]) - BLOCK_SECS for before, after in pairwise(sounds)]

    def lag(self, since: float) -> float:
        """The most that audio since then was behind real time, in seconds."""
        if not self._chunks:
            return 0
        arrivals = np.array([chunk.arrived_at for chunk in self._chunks])
        return float(np.max((arrivals - self._due_times())[arrivals >= since], initial=0))

    def _due_times(self) -> Floats:
        """When each chunk would have arrived, had nothing held it up.

        Audio is not sent faster than it is spoken, so a chunk was due no later than any later one allows.
        That undoes jitter and a blocked event loop, and leaves alone a gap in which nothing was sent.
        """
        arrivals = np.array([chunk.arrived_at for chunk in self._chunks])
        positions = np.cumsum([chunk.seconds for chunk in self._chunks])
        due: Floats = np.minimum.accumulate((arrivals - positions)[::-1])[::-1] + positions
        return due

    def _loud_blocks(self, margin: float = 1) -> Floats:
        """The start of each block that stands out from the line's noise."""
        if not self._chunks:
            return np.empty(0)
        samples = _samples(b"".join(chunk.pcm for chunk in self._chunks))
        size = max(1, round(BLOCK_SECS * len(samples) / self._seconds))
        blocks = samples[: len(samples) // size * size].reshape(-1, size).astype(np.float32)
        if len(blocks) == 0:
            return np.empty(0)
        levels = np.sqrt(np.einsum("ij,ij->i", blocks, blocks) / size)
        # A low percentile, since a long utterance leaves only the detector's wait quiet.
        noise = float(np.partition(levels, len(levels) // 40)[len(levels) // 40])
        offsets = (levels > margin * max(QUIETEST_SPEECH_RMS, OVER_NOISE * noise)).nonzero()[0] * size
        ends = np.cumsum([len(chunk.pcm) // 2 for chunk in self._chunks])
        owners = np.minimum(np.searchsorted(ends, offsets, side="right"), len(ends) - 1)
        starts: Floats = self._due_times()[owners] - (ends[owners] - offsets) * self._seconds / len(samples)
        return starts


def _samples(pcm: bytes | memoryview) -> NDArray[np.int16]:
    return np.frombuffer(pcm, np.int16, memoryview(pcm).nbytes // 2)
