"""Trains neural agents: a seed on each core, saved as they go."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from refgame.agents.neural.learner import NeuralAgents
from refgame.agents.neural.trained import Players
from refgame.core.progress import Progress
from refgame.core.training import CurvePoint, Generation, Pressures
from refgame.datasets.pressures import stretches
from refgame.formats.files import cores
from refgame.store.arrays import Position, load_checkpoint, save_checkpoint
from refgame.store.folder import RunFolder

BLOCKS = 20
SECONDS_BETWEEN_SAVES = 5.0


def train_neural(
    players: Players, pressures: Pressures, seeds: Sequence[int], folder: RunFolder, progress: Progress
) -> list[Generation]:
    """In order of seed and generation. Seeds go on from their checkpoints."""
    progress.start(len(seeds) * pressures.generations * players.settings.episodes)
    stop = threading.Event()

    def train(seed: int) -> list[Generation]:
        return [] if stop.is_set() else _train_seed(players, pressures, seed, folder.checkpoint(seed), progress, stop)

    with ThreadPoolExecutor(cores()) as threads:
        try:
            by_seed = list(threads.map(train, seeds))
        finally:
            stop.set()
    if len(seeds) > 1:
        for records, seed, stranger in zip(by_seed, seeds, [*seeds[1:], seeds[0]], strict=True):
            own, other = (load_checkpoint(folder.checkpoint(each))[1] for each in (seed, stranger))
            scores = players.accuracy(own["sender_weights"], other["receiver_weights"], players.world.practice)
            records[-1] = records[-1].model_copy(update={"stranger_accuracy": float(scores.mean())})
    return [record for records in by_seed for record in records]


def _train_seed(
    players: Players, pressures: Pressures, seed: int, path: Path, progress: Progress, stop: threading.Event
) -> list[Generation]:
    """The generations that are finished when training ends or `stop` is set. `path` is the seed's checkpoint."""
    settings, agents, at, saved = players.settings, NeuralAgents(players, pressures, seed), Position(), time.monotonic()
    if path.exists():
        at, arrays = load_checkpoint(path)
        agents.restore(arrays, path)
    progress.advance("neural", len(at.finished) * settings.episodes + at.step * agents.batch)
    for generation in range(len(at.finished), pressures.generations):
        if generation and not at.step:
            agents.pass_on(generation)
        for stretch in stretches(pressures, settings.episodes, agents.batch, BLOCKS, agents.longest_stretch):
            if stretch.start < at.step:
                continue
            episodes = (stretch.stop - stretch.start) * agents.batch
            at.block_successes += agents.play(generation, stretch)
            at.block_episodes += episodes * pressures.population
            at.step = stretch.stop
            progress.advance("neural", episodes)
            good_enough = settings.stop_at and agents.accuracy(players.world.practice).mean() >= settings.stop_at
            if stretch.ends_block or good_enough:
                reward = at.block_successes / at.block_episodes
                at.curve.append(CurvePoint(episodes=at.step * agents.batch, reward=reward))
                at.block_successes = at.block_episodes = 0
            if good_enough:
                break
            if (stopping := stop.is_set()) or time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                save_checkpoint(path, at, agents.arrays())
                saved = time.monotonic()
            if stopping:
                return at.finished
        progress.advance("neural", settings.episodes - at.step * agents.batch)
        at = Position(finished=[*at.finished, agents.examine(generation, at.curve)])
    save_checkpoint(path, at, agents.arrays())
    return at.finished
