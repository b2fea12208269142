from importlib.metadata import distribution

import numpy as np
import onnxruntime

SAMPLE_RATE = 16_000
# Silero scores 32 ms at a time, and sees the last 4 ms of the window before.
WINDOW = 512
CONTEXT = 64
THRESHOLD = 0.5
# A click or a knock can fool one or two windows. The shortest word lasts longer.
MIN_SPEECH_WINDOWS = 3


class VoiceDetector:
    """Silero VAD."""

    def __init__(self) -> None:
        # Importing the package would import PyTorch.
        file = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(file), options, providers=["CPUExecutionProvider"]
        )

    def hears_speech(self, audio: np.ndarray) -> bool:
        padded = np.pad(audio, (CONTEXT, -len(audio) % WINDOW))
        state = np.zeros((2, 1, 128), np.float32)
        speech_windows = 0
        for start in range(0, len(audio), WINDOW):
            window = padded[np.newaxis, start : start + CONTEXT + WINDOW]
            inputs = {"input": window, "state": state, "sr": np.array(SAMPLE_RATE)}
            probability, state = self._session.run(None, inputs)
            speech_windows = speech_windows + 1 if probability.item() > THRESHOLD else 0
            if speech_windows == MIN_SPEECH_WINDOWS:
                return True
        return False
