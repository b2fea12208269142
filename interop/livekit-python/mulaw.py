"""G.711 µ-law, the codec of Twilio's Media Streams."""

import numpy as np

_BIAS = 0x84
_inverted = ~np.arange(256, dtype=np.int32) & 0xFF
_magnitudes = ((((_inverted & 0x0F) << 3) + _BIAS) << ((_inverted >> 4) & 7)) - _BIAS
_SAMPLES = np.where(_inverted & 0x80, -_magnitudes, _magnitudes).astype(np.int16)
_CODES_BY_LEVEL = np.argsort(_SAMPLES).astype(np.uint8)
_levels = _SAMPLES[_CODES_BY_LEVEL].astype(np.int32)
_MIDPOINTS = (_levels[:-1] + _levels[1:]) / 2


def decode(codes: bytes) -> bytes:
    return _SAMPLES[np.frombuffer(codes, np.uint8)].tobytes()


def encode(pcm: bytes) -> bytes:
    nearest = np.searchsorted(_MIDPOINTS, np.frombuffer(pcm, np.int16))
    return _CODES_BY_LEVEL[nearest].tobytes()
