from typing import Annotated, Any, Literal

from typer import Argument, Option

from refgame.cli.common import AsJson, Fields, Out, count, run_twin


def _amount(help_text: str) -> Any:
    return Option(metavar="X", help=help_text)


def train(
    learner: Annotated[Literal["tabular", "neural"], Argument(metavar="tabular|neural")],
    task: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE|DIR",
            help="As for compare, or a folder of images.  [default: meanings for tabular, shapes for neural]",
        ),
    ] = None,
    fields: Fields = None,
    seeds: Annotated[int, count("Independent runs.")] = 1,
    seed: Annotated[int, count("The first run's seed.")] = 0,
    episodes: Annotated[int | None, count("For each agent in each generation.  [default: by task]")] = None,
    lr: Annotated[float | None, _amount("Learning rate.  [default: tabular 0.15, neural 0.005, pixels 0.002]")] = None,
    batch: Annotated[int | None, count("Episodes between updates.  [default: by learner and task]")] = None,
    population: Annotated[int, count("Senders, and as many receivers, paired at random.")] = 1,
    speed_spread: Annotated[float, _amount("The fastest agent's learning rate over the slowest's.")] = 1.0,
    generations: Annotated[int, count("Generations of fresh agents.")] = 1,
    bottleneck: Annotated[
        int | None, count("Messages that a fresh agent learns from.  [default: half of the practice items]")
    ] = None,
    reset_every: Annotated[int | None, count("Episodes after which the receivers start afresh.")] = None,
    meanings: Annotated[int | None, count("Tabular: this many abstract meanings, in place of a task.")] = None,
    messages: Annotated[int | None, count("Tabular: possible messages.  [default: as many as meanings]")] = None,
    rule: Annotated[
        Literal["reinforce", "q"] | None, Option(help="Tabular: q escapes collisions.  [default: reinforce]")
    ] = None,
    answer: Annotated[
        Literal["pick", "rebuild"] | None, Option(help="Neural: the game.  [default: pick; for a table, rebuild]")
    ] = None,
    candidates: Annotated[int | None, count("Neural: candidates in a pick.  [default: 4]")] = None,
    vocabulary: Annotated[int | None, count("Neural: symbols, any end symbol included.  [default: 16]")] = None,
    length: Annotated[int | None, count("Neural: symbols in a message.  [default: by task]")] = None,
    end_symbol: Annotated[bool, Option("--end-symbol", help="Neural: let a message end early.")] = False,
    length_cost: Annotated[float | None, _amount("Neural: loss for each symbol sent.  [default: 0]")] = None,
    entropy: Annotated[float | None, _amount("Neural: the sender's entropy bonus.  [default: 0.1]")] = None,
    noise: Annotated[float | None, _amount("Neural: the chance that a symbol is replaced.  [default: 0]")] = None,
    estimator: Annotated[
        Literal["reinforce", "gumbel"] | None, Option(help="Neural: how the sender learns.  [default: reinforce]")
    ] = None,
    temperature: Annotated[float | None, _amount("Neural: for gumbel.  [default: 1]")] = None,
    embedding: Annotated[int | None, count("Neural: size of a symbol's embedding.  [default: 32]")] = None,
    hidden: Annotated[int | None, count("Neural: size of the GRU's state.  [default: 64]")] = None,
    imitation_steps: Annotated[
        int | None, count("Neural: steps in which a fresh generation studies its messages.  [default: 100]")
    ] = None,
    pixels: Annotated[bool, Option("--pixels", help="Neural: see shapes as pictures.")] = False,
    stop_at: Annotated[float | None, _amount("Neural: stop at this accuracy on practised items.")] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Teach tabular or neural pairs a code from reward alone."""
    run_twin("train", locals(), progress=True)
