"""Turns a Hugging Face checkpoint into a CTranslate2 model, once.

CTranslate2's own converter needs PyTorch, whose Linux wheels bring gigabytes of CUDA.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
import numpy as np
from ctranslate2.specs import LayerSpec, ModelSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from errors import StartError
from hub import download, read_json

# Inside the environment, so that deleting that deletes these.
CONVERTED = Path(sys.prefix) / "converted"


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = read_json(folder / "config.json")
        self._tensors = {
            name: tensor
            for file in folder.glob("*.safetensors")
            for name, tensor in load_file(file).items()
        }

    def __getitem__(self, name: str) -> np.ndarray:
        return self._tensors[name].astype(np.float32)

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def vocabulary(self) -> list[str]:
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokens = map(tokenizer.id_to_token, range(self.config["vocab_size"]))
        # "" is a token, by which CTranslate2 knows a multilingual Whisper.
        return [
            f"<unused{index}>" if token is None else token
            for index, token in enumerate(tokens)
        ]

    def fill(self, layer: LayerSpec, *names: str) -> None:
        """Stacks the named linear layers into one, as CTranslate2 expects."""
        weights = [self[f"{name}.weight"] for name in names]
        layer.weight = np.concatenate(weights)
        if any(f"{name}.bias" in self for name in names):
            biases = [
                self[f"{name}.bias"]
                if f"{name}.bias" in self
                else np.zeros(len(weight), np.float32)
                for name, weight in zip(names, weights, strict=True)
            ]
            layer.bias = np.concatenate(biases)

    def fill_norm(self, layer: LayerSpec, name: str) -> None:
        layer.gamma = self[f"{name}.weight"]
        if f"{name}.bias" in self:
            layer.beta = self[f"{name}.bias"]


def converted(
    repository: str,
    model_type: str,
    spec_of: Callable[[Checkpoint], ModelSpec],
    quantisation: str,
) -> Path:
    """The converted model's folder, which also has the repository's JSON files."""
    # The small files first, so that a wrong model is refused before its weights come.
    config = download(repository, ["*.json"]) / "config.json"
    if not config.exists() or read_json(config).get("model_type") != model_type:
        raise StartError(f"{repository} does not have the {model_type} architecture.")
    source = download(repository, ["*.json", "model*.safetensors"])
    if not any(source.glob("*.safetensors")):
        raise StartError(f"{repository} has no safetensors weights.")

    # A snapshot's folder is named after its commit.
    target = CONVERTED / f"{source.name}-{quantisation}"
    if target.exists():
        return target
    print(f"Converting {repository}…", file=sys.stderr)
    spec = spec_of(Checkpoint(source))
    spec.validate()
    spec.optimize(quantization=quantisation)
    CONVERTED.mkdir(exist_ok=True)
    # Renamed only when whole, so that an interrupted run leaves no broken model.
    draft = Path(tempfile.mkdtemp(dir=CONVERTED))
    for file in source.glob("*.json"):
        shutil.copyfile(file, draft / file.name)
    (draft / "config.json").rename(draft / "source_config.json")
    spec.save(str(draft))
    return draft.rename(target)
