"""Finds a model's GGUF file, fetching and converting it once."""

import json
import re
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from refgame.core.errors import InputError
from refgame.formats.files import cache_folder

_HUB_SOURCE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.gguf))?")
_PREFERRED_QUANTISATIONS = ("q4_k_m", "q4_0", "q8_0")
_SHARD = re.compile(r"(.+)-\d{5}-of-(\d{5})\.gguf")


def gguf_file(source: str) -> Path:
    """`source` is a path, a Hugging Face repository, or a repository and a file in it."""
    if Path(source).is_file():
        return Path(source)
    on_hub = _HUB_SOURCE.fullmatch(source)
    if not on_hub or on_hub[1].endswith(".gguf") or ".." in source:
        raise InputError(f"There is no model file {source}; use local:PATH.gguf or local:OWNER/REPO[/FILE.gguf].")
    path = cache_folder() / "models" / f"{source.removesuffix('.gguf').replace('/', '--')}.gguf"
    if not _cached(path):
        _fetch_once(on_hub[1], on_hub[2], path)
    return _cached(path) or path


def _cached(path: Path) -> Path | None:
    """llama.cpp is given a model's first shard, and finds the others beside it by their names."""
    return min(path.with_suffix(".shards").glob("*.gguf"), default=path if path.exists() else None)


def _fetch_once(repo: str, file: str | None, path: Path) -> None:
    """All work happens in a staging folder, and the last step is a rename, so a model is whole or absent."""
    import httpx2
    from huggingface_hub.errors import HFValidationError

    staging = path.with_suffix(".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not _cached(path):
                print(f"Fetching {repo} into {path.parent}, once.", file=sys.stderr)
                fetched = _download(repo, file, staging)
                fetched.replace(path.with_suffix(".shards") if fetched.is_dir() else path)
                shutil.rmtree(staging)
    except (OSError, httpx2.HTTPError, HFValidationError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")[:200]
        raise InputError(
            f"Cannot fetch {repo} from huggingface.co ({reason}); "
            "check the name, the network and free disk space, or use --model mock to run offline."
        ) from None


def _download(repo: str, file: str | None, staging: Path) -> Path:
    """Returns the model's file, or a folder of its shards."""
    from huggingface_hub import hf_hub_download, list_repo_files, snapshot_download

    from refgame.models.local.convert import CHECKPOINT_FILES, can_convert, convert

    files = [file] if file else list_repo_files(repo)
    if ggufs := [name for name in files if name.endswith(".gguf") and "mmproj" not in Path(name).name.lower()]:
        preferred = (name for tag in _PREFERRED_QUANTISATIONS for name in ggufs if tag in name.lower())
        chosen = next(preferred, ggufs[0])
        if not (shard := _SHARD.fullmatch(chosen)):
            return Path(hf_hub_download(repo, chosen, local_dir=staging))
        for number in range(1, max(int(shard[2]), 1) + 1):
            last = hf_hub_download(repo, f"{shard[1]}-{number:05}-of-{shard[2]}.gguf", local_dir=staging / "shards")
        return Path(last).parent
    if file:
        raise InputError(f"{file} is the part of a model that sees pictures; name the model's own file.")
    has_weights = {"model.safetensors", "model.safetensors.index.json"} & set(files)
    if not (has_weights and "config.json" in files) or not can_convert(
        json.loads(Path(hf_hub_download(repo, "config.json", local_dir=staging)).read_bytes())
    ):
        raise InputError(f"{repo} has no GGUF file, and only SmolLM2 and 3 can be converted; name a GGUF repository.")
    snapshot_download(repo, allow_patterns=CHECKPOINT_FILES, local_dir=staging)
    converted = staging / "model.gguf"
    convert(staging, converted)
    return converted
