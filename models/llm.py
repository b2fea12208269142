from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass

import ctranslate2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from architectures import llama_spec
from checkpoint import converted
from errors import RequestError, StartError
from hub import read_json

Message = dict[str, str]

# CTranslate2 never evicts a cached prefix.
MAX_CACHED_PREFIXES = 8


@dataclass(frozen=True)
class Ending:
    finish_reason: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int


class LanguageModel:
    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        folder = converted(name, "llama", llama_spec, "int8")
        settings = read_json(folder / "tokenizer_config.json")
        if not isinstance(settings.get("chat_template"), str):
            raise StartError(f"{name} has no chat template in tokenizer_config.json.")
        jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        tokens = {key: settings.get(key) for key in ("bos_token", "eos_token")}
        self._template = jinja.from_string(settings["chat_template"], tokens)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._end_token: str = settings["eos_token"]
        config = read_json(folder / "source_config.json")
        self._context_tokens: int = config["max_position_embeddings"]
        self._generator = ctranslate2.Generator(str(folder), intra_threads=threads)
        self._cached_prefixes: set[tuple[str, ...]] = set()

    def warm(self) -> None:
        list(self.generate([{"role": "user", "content": "Hello"}], 4, 0))

    def generate(
        self, messages: list[Message], max_tokens: int, temperature: float
    ) -> Generator[str | Ending, None, None]:
        prompt = self._tokens(messages, add_generation_prompt=True)
        if len(prompt) + max_tokens > self._context_tokens:
            raise RequestError(
                f"The prompt and the answer must fit in {self._context_tokens} tokens.",
                "context_length_exceeded",
            )
        prefix = self._prefix_to_cache(messages, prompt)
        cached_tokens = len(prefix) if prefix in self._cached_prefixes else 0
        steps = self._generator.generate_tokens(
            prompt[len(prefix) :],
            static_prompt=list(prefix) or None,
            max_length=max_tokens,
            end_token=self._end_token,
            sampling_topk=40 if temperature > 0 else 1,
            sampling_temperature=temperature or 1,
        )
        ids: list[int] = []
        sent = ""
        finish_reason = "length"
        with closing(steps):
            for step in steps:
                if prefix:
                    self._cached_prefixes.add(prefix)
                if step.token == self._end_token:
                    finish_reason = "stop"
                ids.append(step.token_id)
                # A token can end in the middle of a character.
                text = self._tokenizer.decode(ids).rstrip("\ufffd")
                yield text[len(sent) :]
                sent = text
        yield Ending(finish_reason, len(prompt), cached_tokens, len(ids))

    def _tokens(self, messages: list[Message], **options: bool) -> list[str]:
        text = self._template.render(messages=messages, **options)
        return self._tokenizer.encode(text, add_special_tokens=False).tokens

    def _prefix_to_cache(
        self, messages: list[Message], prompt: list[str]
    ) -> tuple[str, ...]:
        """The system message's tokens, which every turn repeats."""
        if messages[0]["role"] != "system":
            return ()
        prefix = tuple(self._tokens(messages[:1]))
        fits = (
            prefix in self._cached_prefixes
            or len(self._cached_prefixes) < MAX_CACHED_PREFIXES
        )
        return prefix if fits and tuple(prompt[:-1][: len(prefix)]) == prefix else ()
