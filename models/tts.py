import struct
from collections.abc import Generator

import onnxruntime
from piper import PiperConfig, PiperVoice

from errors import StartError
from hub import download, read_json

UNKNOWN_LENGTH = 0xFFFFFFFF


class Synthesiser:
    def __init__(self, name: str, voice: str, threads: int) -> None:
        self.name = name
        self.voice = voice
        folder = download(name, [f"*{voice}.onnx", f"*{voice}.onnx.json"])
        file = next(folder.rglob(f"{voice}.onnx"), None)
        if file is None:
            raise StartError(f"{name} has no voice called {voice}.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads that spin would take the cores from the chat model.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._piper = PiperVoice(
            config=PiperConfig.from_dict(read_json(file.with_suffix(".onnx.json"))),
            session=onnxruntime.InferenceSession(
                str(file), options, providers=["CPUExecutionProvider"]
            ),
        )

    def warm(self) -> None:
        list(self.speak("Hello."))

    def speak(self, text: str) -> Generator[bytes, None, None]:
        """A WAV file, a sentence at a time."""
        rate = self._piper.config.sample_rate
        yield (
            struct.pack("<4sI4s", b"RIFF", UNKNOWN_LENGTH, b"WAVE")
            + struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16)
            + struct.pack("<4sI", b"data", UNKNOWN_LENGTH)
        )
        for sentence in self._piper.synthesize(text):
            yield sentence.audio_int16_bytes
