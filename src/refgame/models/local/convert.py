"""Writes a SmolLM2 or SmolLM3 checkpoint as one 4-bit GGUF file."""

import json
import re
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the checkpoint's bfloat16)
import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from safetensors import safe_open

CHECKPOINT_FILES = ["*.json", "chat_template.jinja", "model*.safetensors"]

_Q4 = gguf.GGMLQuantizationType.Q4_0
_Q8 = gguf.GGMLQuantizationType.Q8_0
_PRE_TOKENIZERS = {("llama", 49152): "smollm", ("smollm3", 128256): "smaug-bpe"}
"""By the architecture and the size of the vocabulary."""
_TODAY = re.compile(r"strftime_now\([^)]*\)")
_FIXED_DAY = '"01 July 2025"'


def can_convert(config: dict[str, Any]) -> bool:
    """The tokenizer settings written here would silently garble another family's text."""
    return (config.get("model_type"), config.get("vocab_size")) in _PRE_TOKENIZERS


def convert(folder: Path, destination: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    out = gguf.GGUFWriter(destination, config["model_type"])
    try:
        _add_shape(out, config)
        _add_tokenizer(out, folder, config)
        _add_weights(out, folder, config)
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_tensors_to_file()
    finally:
        out.close()


def _add_shape(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)


def _add_tokenizer(out: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    spec = json.loads((folder / "tokenizer.json").read_bytes())
    added = {token["content"]: token for token in spec["added_tokens"]}
    vocabulary = spec["model"]["vocab"] | {text: token["id"] for text, token in added.items()}
    kinds = {
        text: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for text, token in added.items()
    }
    tokens = sorted(vocabulary, key=vocabulary.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"], config["vocab_size"]])
    out.add_token_list(tokens)
    out.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    special = gguf.SpecialVocab(folder, load_merges=True)
    if isinstance(special.chat_template, str):  # with today's date in its prompt, no run could be repeated
        special.chat_template = _TODAY.sub(_FIXED_DAY, special.chat_template)
    special.add_to_gguf(out, quiet=True)
    out.add_add_bos_token(False)


def pair_rotary_rows(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """The checkpoint rotates row i with row i + half; llama.cpp rotates neighbours."""
    halves = weight.reshape(heads, 2, -1, weight.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(weight.shape)


def _add_weights(out: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    files: dict[str, Path] = {}
    for checkpoint in sorted(folder.glob("model*.safetensors")):
        with safe_open(checkpoint, "numpy") as tensors:
            files |= dict.fromkeys(tensors.keys(), checkpoint)
    for key in track(files, "Converting the model, once", console=Console(stderr=True), transient=True):
        with safe_open(files[key], "numpy") as tensors:  # opened anew, so that the whole file is never resident
            weight = tensors.get_tensor(key).astype(np.float32)
        if count := heads.get(key.split(".")[-2]):
            weight = pair_rotary_rows(weight, count)
        name = str(names.get_name(key, try_suffixes=(".weight",)))
        if weight.ndim == 1:
            out.add_tensor(name, weight)
        else:
            kind = _Q8 if name == "token_embd.weight" else _Q4  # it doubles as the output layer
            out.add_tensor(name, gguf.quantize(weight, kind), raw_dtype=kind)
