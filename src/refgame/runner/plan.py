"""From the options of `compare` to all that decides a run. Nothing is called or written here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from refgame.api.task import Loaded, load
from refgame.core.codebook import Codebook
from refgame.core.config import RunConfig
from refgame.core.errors import InputError
from refgame.core.models import ModelConfig
from refgame.core.payloads import Task
from refgame.core.protocols import ProtocolConfig
from refgame.core.settings import GameSettings
from refgame.datasets.load import TaskSource
from refgame.datasets.schedule import Schedule
from refgame.formats.prompts import Prompts, current_templates
from refgame.learning.baselines import plan_baselines
from refgame.learning.training.defaults import symbols_for
from refgame.models.failures import no_vision
from refgame.models.profiles import is_at, moved, resolve_model, share_an_address
from refgame.protocols.definitions import resolve_protocols
from refgame.protocols.registry import KINDS, build_protocol
from refgame.protocols.shorthand import default_budget, symbols
from refgame.protocols.templates import instructions
from refgame.runner.arguments import chosen, names, names_or_none, refuse_unknown
from refgame.runner.decision import with_decision
from refgame.runner.earlier import EarlierRun
from refgame.runner.limits import with_limits
from refgame.runner.options import CompareOptions
from refgame.runner.probes.planning import default_probes, with_probes

_MODEL_OPTIONS = ("model", "receiver_model", "reader_model", "population_models")
_LARGEST_BOTTLENECK = 16


@dataclass(frozen=True)
class Plan:
    config: RunConfig
    task: Task
    pictures: Mapping[str, bytes] = field(default_factory=dict)
    plugins: Sequence[object] = ()
    """The agents and protocols that are Python code."""
    replay: EarlierRun | None = None


def plan(
    source: TaskSource | None,
    options: Mapping[str, Any],
    note: Callable[[str], None],
    *,
    sweep_url: str | None = None,
    in_sweep: bool = False,
) -> Plan:
    """`in_sweep`, a `base_url` comes from a file and gets no key. `sweep_url` was typed, and moves no profile."""
    refuse_unknown(options, CompareOptions.__annotations__)
    earlier, options = EarlierRun.of(options), chosen(options, options)
    if earlier and "protocols" not in options:
        arms = earlier.protocols()
    else:
        arms = resolve_protocols(names(options.get("protocols", "json,compact,shorthand")), note)
    loaded = earlier.loaded(options) if earlier and source is None else None
    options = (earlier.defaults(_has_learned(arms)) if earlier else {}) | options
    loaded = loaded or load(source, options, note)
    sender, receiver, reader, members = _models(options, earlier, sweep_url, in_sweep)
    game = _game(loaded, options, [sender, receiver, *members], arms)
    unaided = all(model.kind == "mock" for model in (sender, receiver))
    settings = {
        "decision": {"reference": "json" if any(arm.name == "json" for arm in arms) else arms[0].name},
        "game": game,
        "baselines": plan_baselines(
            names_or_none(options.get("baselines", "none" if unaided else "tabular,neural")), loaded.task, game
        ),
        "sender": sender,
        "receiver": receiver,
        "members": members,
        "concurrency": options.get(
            "concurrency", 1 if any(m.kind == "local" for m in (sender, receiver, *members)) else 16
        ),
        "protocols": arms,
        "templates": current_templates(),
    }
    config = RunConfig.checked(settings, "compare")
    plugins = [one for name in (*_MODEL_OPTIONS, "protocols") for one in names(options.get(name, ()))]
    for arm in config.protocols:
        protocol = build_protocol(arm, loaded.task, game, plugins)
        instructions(
            protocol, arm.codebook or Codebook(), Prompts()
        )  # a faulty template should fail before any call is paid for
        if arm.json_schema and protocol.write(loaded.task.practice[0]) is None:
            note(f"The task's fields do not fit the schema of {arm.name} as they are, so the sender must map them.")
    wanted = names_or_none(options["probes"]) if "probes" in options else default_probes(config)
    config = with_probes(config, loaded.task, wanted, reader)
    if "reader_model" in options and not any(probe.reader for probe in config.probes):
        raise InputError("No probe would use --reader-model; add outsider, codebook or examples to --probes.")
    if earlier:
        config = earlier.completed(config, loaded.task, options)
    if loaded.task.pictured and (blind := next((model for model in config.models if model.kind == "local"), None)):
        raise no_vision(blind, "the embedded engine reads text alone")
    config = with_limits(with_decision(config, options), options)
    return Plan(config, loaded.task, loaded.pictures, plugins, earlier if config.replayed else None)


def _has_learned(arms: Sequence[ProtocolConfig]) -> bool:
    return any(KINDS[arm.kind].learned for arm in arms if arm.kind in KINDS)


def _models(
    options: Mapping[str, Any], earlier: EarlierRun | None, sweep_url: str | None, in_sweep: bool
) -> tuple[ModelConfig, ModelConfig, ModelConfig, list[ModelConfig]]:
    base_url = options.get("base_url")
    sources = {
        name: names(v) if name == "population_models" else [v] for name, v in chosen(options, _MODEL_OPTIONS).items()
    }
    overriding = share_an_address(one for own in sources.values() for one in own)
    if sweep_url and base_url in (None, sweep_url):
        resolve = partial(resolve_model, base_url=sweep_url, overriding=overriding and bool(base_url))
    else:
        resolve = partial(resolve_model, base_url=base_url, trusted=not in_sweep, overriding=overriding)
    resolved = {name: list(map(resolve, own)) for name, own in sources.items()}
    members = resolved.get("population_models", [])
    if members and resolved.keys() & {"model", "receiver_model"}:
        raise InputError("--population-models names every agent's model; leave out --model and --receiver-model.")
    if earlier and not members and "model" not in resolved:
        sender, receiver, *members = moved(earlier.config, base_url, only_confirm=bool(sources)).players
    else:
        sender = receiver = (members or resolved.get("model") or [resolve_model("local")])[0]
    receiver = resolved.get("receiver_model", [receiver])[0]
    reader = resolved.get("reader_model", [receiver])[0]
    if base_url and not any(is_at(model, base_url) for model in (sender, receiver, reader, *members)):
        raise InputError("--base-url needs a model that has no other address; add --model NAME, or edit its profile.")
    return sender, receiver, reader, members


def _game(
    loaded: Loaded, options: Mapping[str, Any], models: Sequence[ModelConfig], arms: Sequence[ProtocolConfig]
) -> GameSettings:
    sized = ("population", "generations")
    for name in (name for name in sized if not isinstance(options.get(name, 1), int)):
        raise InputError(f"`{name}` cannot be {options[name]!r}: it is a whole number.")
    task, wanted = loaded.task, chosen(options, GameSettings.model_fields) | loaded.settings(options)
    if (members := len(models) - 2) and wanted.setdefault("population", members) < members:
        raise InputError("--population is smaller than the list of its models; raise it.")
    if "alphabet" in wanted:
        wanted["alphabet"] = symbols(wanted["alphabet"])
        wanted.setdefault("budget", max(len(task.fields), symbols_for(task, len(wanted["alphabet"]))))
    private = "alphabet" in wanted or "notebook" in wanted or wanted.get("population", 1) != 1
    wanted.setdefault("memory", "private" if private else "shared")
    pressed = wanted["memory"] == "private" or wanted.get("generations", 1) != 1
    if pressed and not _has_learned(arms):
        raise InputError("A pressure acts on a learned protocol; add shorthand to --protocols.")
    if wanted.get("generations", 1) != 1:
        wanted.setdefault("bottleneck", min((len(task.practice) + 1) // 2, _LARGEST_BOTTLENECK))
    defaults = _sizes(task, {model.kind for model in models})
    defaults["scaffold"] = "table" if models[0].kind == "local" and not pressed else "none"
    if "budget" not in wanted:
        wanted["budget"] = default_budget(task, wanted["answer"])
    game = GameSettings.checked(defaults | wanted, "compare")
    if game.scaffold != "none" and task.pictured and game.answer == "pick":
        raise InputError("The scaffold shows the labels, which a pick among pictures hides; leave it out.")
    Schedule(task, game).check()
    return game


def _sizes(task: Task, kinds: set[str]) -> dict[str, Any]:
    if "local" in kinds:  # a few minutes on a small CPU
        sizes = {"pairs": 1, "trials": 20, "rounds": 2, "round_trials": 6, "side_trials": 10}
    elif kinds != {"mock"}:
        return {"pairs": 3, "trials": min(300, len(task.exam_items)), "rounds": 4, "round_trials": 16}
    else:
        sizes = {"pairs": 1, "trials": 40, "rounds": 3, "round_trials": 16}
    return sizes | {"trials": min(sizes["trials"], len(task.heldout) or sizes["trials"])}
