import json
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from errors import StartError


def download(repository: str, patterns: list[str]) -> Path:
    """The folder with a repository's matching files. Offline, the cache serves."""
    try:
        return Path(snapshot_download(repository, allow_patterns=patterns))
    # The client raises its own errors, the HTTP library's and the file system's.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise StartError(
            f"Cannot download {repository} from Hugging Face. Check the name and "
            f"the network, and set HF_TOKEN if the model is gated.\n{reason}"
        ) from error


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))
