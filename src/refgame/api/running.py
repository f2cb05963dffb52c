"""Plays a run folder to its end, and scores it."""

from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager

from refgame.api.blocking import run_blocking
from refgame.api.result import Comparison
from refgame.api.stopping import resumable
from refgame.games.baselines import play_baselines
from refgame.games.comparison import play_comparison
from refgame.models.client import ChatClient, Connection
from refgame.models.connect import connect
from refgame.records.config import RunConfig
from refgame.records.errors import EndpointError, RunStoppedError
from refgame.records.items import Task
from refgame.records.progress import Progress
from refgame.scoring.summarise import summarise
from refgame.transcript.folder import SUMMARY, RunFolder
from refgame.transcript.writer import TranscriptWriter


@contextmanager
def connections(config: RunConfig) -> Iterator[dict[str, Connection]]:
    """By role. One model in both roles is opened once."""
    with ExitStack() as stack:
        sender = stack.enter_context(connect(config.sender))
        receiver = sender if config.receiver == config.sender else stack.enter_context(connect(config.receiver))
        yield {"sender": sender, "receiver": receiver}


def play(
    folder: RunFolder, config: RunConfig, task: Task, opened: Mapping[str, Connection], progress: Progress
) -> None:
    """The caller holds the folder's lock."""

    async def job() -> None:
        async with AsyncExitStack() as stack:
            for connection in opened.values():
                stack.push_async_callback(connection.http.aclose)
            sender = receiver = ChatClient(config.sender, opened["sender"], config.concurrency, progress)
            if opened["receiver"] is not opened["sender"]:
                receiver = ChatClient(config.receiver, opened["receiver"], config.concurrency, progress)
            transcript = stack.enter_context(closing(TranscriptWriter(folder)))
            stack.callback(progress.stop)
            try:
                await play_comparison(config, task, {"sender": sender, "receiver": receiver}, transcript, progress)
            except EndpointError as error:
                if transcript.journal.new_calls:
                    raise RunStoppedError(str(error), folder.path) from None
                raise

    with resumable(folder):
        run_blocking(job)


def finish(folder: RunFolder, config: RunConfig, task: Task, progress: Progress) -> Comparison:
    """Plays the baselines, which need no model, and scores the run."""
    with resumable(folder):
        with closing(TranscriptWriter(folder)) as transcript:
            play_baselines(config, task, folder, transcript, progress)
        summary = summarise(folder)
        folder.write(SUMMARY, summary.model_dump_json(indent=2))
    return Comparison(folder.path, summary)
