"""Expected values are the silences that were planted in the audio."""

import numpy as np
import pytest

from turnscope_agents.audio import InputAudio

RATE = 16_000
FRAME = 320
LEAD_SECS = 0.5
LOUD = 6000


def measure(parts, *, noise=0, after=(0.3, 0), stall=(0, 0)):
    """Each part is its seconds and its amplitude. Audio that is due within `stall` arrives at its end."""
    levels = np.concatenate([np.full(round(secs * RATE), level) for secs, level in [(LEAD_SECS, 0), *parts, after]])
    samples = levels * np.sin(np.arange(len(levels)) / 5) + np.random.default_rng(1).normal(0, noise, len(levels))
    audio = InputAudio()
    audio.hold()
    for end in range(FRAME, len(samples), FRAME):
        due = end / RATE
        arrived_at = stall[1] if stall[0] < due < stall[1] else due
        audio.add(samples[end - FRAME : end].astype(np.int16).tobytes(), RATE, 1, arrived_at)
    return audio.take_pauses(LEAD_SECS, LEAD_SECS + sum(secs for secs, _ in parts))


WORD = (0.5, LOUD)


@pytest.mark.parametrize(
    ("parts", "options", "expected"),
    [
        pytest.param([WORD], {}, [], id="none"),
        pytest.param([WORD, (0.13, 0), WORD, (0.42, 0), WORD], {"noise": 400}, [0.13, 0.42], id="over noise"),
        pytest.param([WORD, (0.15, 0), (0.005, LOUD), (0.145, 0), WORD], {}, [0.3], id="with a click inside"),
        pytest.param([WORD, WORD], {"stall": (0.7, 1.2)}, [], id="a stalled network is no pause"),
        pytest.param([WORD, (0.2, 0), (12, LOUD)], {}, [0.2], id="early in a long utterance"),
    ],
)
def test_pauses_are_measured(parts, options, expected):
    assert measure(parts, **options) == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize(
    ("parts", "options"),
    [
        pytest.param([(40, LOUD)], {}, id="longer than is held"),
        pytest.param([(0.2, LOUD), (1, 500), (0.2, LOUD)], {"noise": 400}, id="mostly under the noise"),
        pytest.param([WORD], {"noise": 1000}, id="barely above the noise"),
        pytest.param([WORD], {"after": (0.3, LOUD)}, id="a sound that goes on after the speech"),
    ],
)
def test_pauses_are_unknown_where_the_audio_cannot_show_them(parts, options):
    assert measure(parts, **options) is None
