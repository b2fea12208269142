import io
from collections.abc import Generator, Iterator

import numpy as np
from av import FFmpegError
from faster_whisper import WhisperModel, decode_audio

from architectures import whisper_spec
from checkpoint import converted
from errors import RequestError
from vad import SAMPLE_RATE, VoiceDetector

# Faster than anyone speaks. It cuts short a model that has begun to repeat itself.
MAX_TOKENS_PER_SECOND = 10
MAX_TOKENS = 224


class Recogniser:
    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        folder = converted(name, "whisper", whisper_spec, "int8")
        self._model = WhisperModel(str(folder), device="cpu", cpu_threads=threads)
        self._detector = VoiceDetector()

    def warm(self) -> None:
        silence = np.zeros(SAMPLE_RATE, np.float32)
        self._detector.hears_speech(silence)
        list(self._segments(silence, "en"))

    def transcribe(self, file: bytes, language: str) -> Generator[str, None, None]:
        if language not in self._model.supported_languages:
            raise RequestError(f"Unknown language {language}.", "invalid_language")
        try:
            audio = decode_audio(io.BytesIO(file), SAMPLE_RATE)
        except (FFmpegError, IndexError) as error:
            raise RequestError("The file is not audio.", "invalid_audio") from error
        # Whisper makes up words for a noise.
        if self._detector.hears_speech(audio):
            yield from self._segments(audio, language)

    def _segments(self, audio: np.ndarray, language: str) -> Iterator[str]:
        seconds = len(audio) // SAMPLE_RATE + 1
        segments, _ = self._model.transcribe(
            audio,
            language=language,
            beam_size=1,
            # One temperature, or a doubtful result is decoded up to five times more.
            temperature=0,
            without_timestamps=True,
            condition_on_previous_text=False,
            max_new_tokens=min(MAX_TOKENS, MAX_TOKENS_PER_SECOND * seconds),
        )
        return (segment.text for segment in segments)
