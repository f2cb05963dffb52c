"""From what `--protocols` says to each protocol's settings."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import BaseModel, PydanticUserError

from refgame.protocols.plugged import CustomProtocol
from refgame.readers.codebooks import read_codebook, written_codebook
from refgame.records.config import ProtocolConfig
from refgame.records.errors import InputError
from refgame.records.places import find_definition, read_text, read_toml, ready_made

ProtocolSource: TypeAlias = str | PathLike[str] | type[BaseModel] | CustomProtocol

IN_A_FOLDER = "protocol.toml"

_SCHEMA_INSTRUCTIONS = "A message is minified JSON under this schema:\n{{ schema }}"
_CODEBOOK_INSTRUCTIONS = "Codebook (code=meaning):\n{{ codebook }}"
_SETTINGS_OF = {"schema": ("json_schema",), "given": ("codebook", "template", "pattern", "budget")}


def resolve_protocols(sources: Sequence[ProtocolSource], note: Callable[[str], None]) -> tuple[ProtocolConfig, ...]:
    configs: dict[str, ProtocolConfig] = {}
    for source in sources:
        config = resolve_protocol(source, note)
        if configs.setdefault(config.name, config) is not config or config.name in ("tabular", "neural", "probes"):
            raise InputError(f"Two arms are called {config.name!r}; list each protocol once, under a name of its own.")
    if not configs:
        raise InputError(f"--protocols is empty; {_choices()}.")
    return tuple(configs.values())


def resolve_protocol(source: ProtocolSource, note: Callable[[str], None] = lambda text: None) -> ProtocolConfig:
    if isinstance(source, CustomProtocol):
        return source.config
    if isinstance(source, type):
        return _from_class(source, note)
    name, path = str(source), Path(str(source)).expanduser()
    if definition := find_definition("protocols", name):
        return _from_toml(definition)
    if path.suffix.lower() == ".json":
        return _config({"name": arm_name(name), "json_schema": read_schema(path)}, path)
    if folder := next((one for one in (path, Path("protocols", name)) if (one / IN_A_FOLDER).is_file()), None):
        return _from_toml(folder / IN_A_FOLDER)
    if re.fullmatch(r"[\w.]+:\w+", name):
        return _from_class(_imported(name), note)
    raise InputError(f"There is no protocol {name!r}; {_choices()}.")


def arm_name(source: str) -> str:
    """`order` for `schemas/order.schema.json`, and `Order` for `models:Order`."""
    stem = Path(source).name.rpartition(":")[2].partition(".")[0]
    return re.sub(r"[^\w-]+", "-", stem)


def read_schema(path: Path) -> Any:
    """A schema by itself, or inside a tool's definition or a `response_format`."""
    try:
        schema = json.loads(read_text(path, 2**24))
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot use {path} as a JSON Schema ({error}); correct it.") from None
    for key in ("function", "json_schema", "parameters", "input_schema", "inputSchema", "schema"):
        if isinstance(schema, dict) and "properties" not in schema and isinstance(schema.get(key), dict):
            schema = schema[key]
    telling = {"type", "properties", "$ref", "enum", "anyOf", "oneOf", "allOf", "items", "required"}
    if not isinstance(schema, dict) or not telling & schema.keys():
        raise InputError(f"Cannot use {path} as a JSON Schema: it sets no type or properties, so anything would pass.")
    return schema


def _choices() -> str:
    return f"choose from {', '.join(ready_made('protocols'))}, or name a TOML file, a JSON Schema or module:Class"


def _imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    sys.path.append(here := str(Path.cwd()))  # a console script does not look there
    try:
        return getattr(import_module(module), attribute)
    except Exception as error:
        raise InputError(f"Cannot import {name} ({type(error).__name__}: {error}); check the name.") from None
    finally:
        sys.path.remove(here)


def _from_class(model: Any, note: Callable[[str], None]) -> ProtocolConfig:
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise InputError(f"{model!r} is no pydantic model; name a subclass of BaseModel.")
    if model.__pydantic_decorators__.field_validators or model.__pydantic_decorators__.model_validators:
        note(f"{model.__name__} is used as its JSON Schema. To run its validators too, wrap it in a CustomProtocol.")
    try:
        schema = model.model_json_schema()
    except PydanticUserError as error:
        raise InputError(f"{model.__name__} has no JSON Schema ({error.message}); change that field.") from None
    return _config({"name": arm_name(model.__name__), "json_schema": schema}, model.__name__)


def _from_toml(path: Path) -> ProtocolConfig:
    settings = {"name": arm_name(path.name), **read_toml(path)}
    if (schema := settings.pop("schema", None)) is not None:
        settings["json_schema"] = read_schema(path.parent / schema) if isinstance(schema, str) else schema
    if isinstance(codebook := settings.get("codebook"), str):
        settings["codebook"] = read_codebook(path.parent / codebook)
    elif isinstance(codebook, dict):
        settings["codebook"] = written_codebook(codebook, path)
    return _config(settings, path)


def _config(settings: dict[str, Any], source: object) -> ProtocolConfig:
    """Instructions that do not show the schema or the codebook get it at their end."""
    kind = settings.setdefault("kind", "schema" if "json_schema" in settings else "given")
    for owner, names in _SETTINGS_OF.items():
        if kind != owner and (stray := next((name for name in names if name in settings), None)):
            raise InputError(f"{source}: a protocol of the kind {kind!r} has no `{stray}`; leave out one of the two.")
    shown = (("json_schema", "schema", _SCHEMA_INSTRUCTIONS), ("codebook", "codebook", _CODEBOOK_INSTRUCTIONS))
    for setting, variable, text in shown:
        if setting in settings and not re.search(
            rf"\{{\{{-?\s*{variable}\b", own := str(settings.get("instructions", ""))
        ):
            settings["instructions"] = f"{own.rstrip()}\n{text}".lstrip()
    return ProtocolConfig.checked(settings, source)
