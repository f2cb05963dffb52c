"""Trains neural agents: a seed on each core, saved as they go."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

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
        return [] if stop.is_set() else _SeedTraining(players, pressures, seed, folder, progress, stop).run()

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


class _SeedTraining:
    def __init__(
        self,
        players: Players,
        pressures: Pressures,
        seed: int,
        folder: RunFolder,
        progress: Progress,
        stop: threading.Event,
    ) -> None:
        self._players = players
        self._pressures = pressures
        self._seed = seed
        self._path = folder.checkpoint(seed)
        self._progress = progress
        self._stop = stop
        self._agents = NeuralAgents(players, pressures, seed)
        self._at = Position()
        if self._path.exists():
            self._at, arrays = load_checkpoint(self._path)
            self._agents.restore(arrays, self._path)
        self._saved = time.monotonic()

    def run(self) -> list[Generation]:
        episodes = self._players.settings.episodes
        self._progress.advance("neural", len(self._at.finished) * episodes + self._at.step * self._agents.batch)
        for generation in range(len(self._at.finished), self._pressures.generations):
            if generation and not self._at.step:
                self._agents.pass_on(generation)
            if not self._play(generation):
                break
            self._progress.advance("neural", episodes - self._at.step * self._agents.batch)
            self._at = Position(finished=[*self._at.finished, self._examine(generation)])
        self._save()
        return self._at.finished

    def _play(self, generation: int) -> bool:
        """Whether the generation played to its end."""
        agents, at, settings = self._agents, self._at, self._players.settings
        for stretch in stretches(self._pressures, settings.episodes, agents.batch, BLOCKS, agents.longest_stretch):
            if stretch.start < at.step:
                continue
            episodes = (stretch.stop - stretch.start) * agents.batch
            at.block_successes += agents.play(generation, stretch)
            at.block_episodes += episodes * self._pressures.population
            at.step = stretch.stop
            self._progress.advance("neural", episodes)
            good_enough = settings.stop_at and self._accuracy().mean() >= settings.stop_at
            if stretch.ends_block or good_enough:
                at.curve.append(
                    CurvePoint(episodes=at.step * agents.batch, reward=at.block_successes / at.block_episodes)
                )
                at.block_successes = at.block_episodes = 0
            if good_enough:
                break
            if self._stop.is_set():
                return False
            if time.monotonic() - self._saved > SECONDS_BETWEEN_SAVES:
                self._save()
        return True

    def _accuracy(self, *, heldout: bool = False) -> np.ndarray:
        side = self._players.world.heldout if heldout else self._players.world.practice
        return self._players.accuracy(self._agents.senders.weights, self._agents.receivers.weights, side)

    def _examine(self, generation: int) -> Generation:
        players, world = self._players, self._players.world
        return Generation(
            learner="neural",
            seed=self._seed,
            generation=generation,
            curve=self._at.curve,
            messages=[
                players.spelled(players.speak(sender, world.first_views)) for sender in self._agents.senders.weights
            ],
            accuracy=self._accuracy().tolist(),
            heldout_accuracy=self._accuracy(heldout=True).tolist() if len(world.heldout.items) > 1 else None,
        )

    def _save(self) -> None:
        save_checkpoint(self._path, self._at, self._agents.arrays())
        self._saved = time.monotonic()
