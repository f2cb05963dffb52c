"""From the names in `--protocols` to protocols."""

from collections.abc import Sequence

from refgame.protocols.base import Protocol
from refgame.protocols.compact import CompactProtocol
from refgame.protocols.english import EnglishProtocol
from refgame.protocols.json_protocol import JsonProtocol
from refgame.protocols.shorthand import ShorthandProtocol
from refgame.records.config import ProtocolConfig
from refgame.records.errors import InputError
from refgame.records.items import Task
from refgame.records.places import find_definition, read_toml, ready_made

KINDS: dict[str, type[Protocol]] = {
    "json": JsonProtocol,
    "compact": CompactProtocol,
    "english": EnglishProtocol,
    "shorthand": ShorthandProtocol,
}


def resolve_protocols(names: Sequence[str]) -> tuple[ProtocolConfig, ...]:
    configs: dict[str, ProtocolConfig] = {}
    choices = f"choose from {', '.join(ready_made('protocols'))}, or name a TOML file"
    for name in names:
        path = find_definition("protocols", name)
        if path is None:
            raise InputError(f"There is no protocol {name!r}; {choices}.")
        config = ProtocolConfig.checked({"name": path.stem, **read_toml(path)}, path)
        if configs.setdefault(config.name, config) is not config:
            raise InputError(f"Two protocols are called {config.name!r}; list each once, under a name of its own.")
    if not configs:
        raise InputError(f"--protocols is empty; {choices}.")
    return tuple(configs.values())


def build_protocol(config: ProtocolConfig, task: Task, budget: int) -> Protocol:
    if config.kind not in KINDS:
        raise InputError(f"The protocol {config.name!r} has the kind {config.kind!r}; choose from {', '.join(KINDS)}.")
    return KINDS[config.kind](config, task, budget)
