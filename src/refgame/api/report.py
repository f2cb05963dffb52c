"""`refgame report`, and the scoring with which every run ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from refgame.api.frames import frame
from refgame.auditing.auditor import Auditor
from refgame.auditing.runs import run_messages
from refgame.core.bulk import no_collection
from refgame.core.errors import InputError
from refgame.core.results.summary import Summary
from refgame.core.results.training import TrainingSummary
from refgame.formats.rendering import render_item
from refgame.reporting.audit import findings, tally
from refgame.reporting.blocks import Block, Heading
from refgame.reporting.browser import browser_data
from refgame.reporting.charts import stamped_as_mock
from refgame.reporting.comparison import comparison
from refgame.reporting.exports import exported, flattened
from refgame.reporting.page import page
from refgame.reporting.side_by_side import side_by_side
from refgame.reporting.terminal import show
from refgame.reporting.training import code_table, training
from refgame.scoring.summarise import summarise
from refgame.scoring.training import summarise_training
from refgame.store.claim import claimed, locked
from refgame.store.folder import REPORT, SUMMARY, TRIALS, RunFolder
from refgame.store.loaded import Transcript, players

if TYPE_CHECKING:
    from pandas import DataFrame


class Scored(NamedTuple):
    summary: Summary | TrainingSummary
    title: str
    blocks: list[Block]
    html: str

    def save(self, folder: RunFolder) -> None:
        """The caller holds the folder's lock."""
        folder.write(SUMMARY, self.summary.model_dump_json(indent=2 if isinstance(self.summary, Summary) else None))
        folder.write(REPORT, self.html)


def scored(folder: RunFolder) -> Scored:
    with no_collection():
        if folder.is_training():
            trained = summarise_training(folder)
            last = max((g for g in folder.generations() if g.seed == trained.runs[0].seed), key=lambda g: g.generation)
            title = f"refgame: {trained.settings.learner} agents on {trained.task.name}"
            blocks = [*training(trained), *code_table(folder.task(), last)]
            return Scored(trained, title, blocks, page(title, blocks))
        transcript = Transcript(folder)
        summary = summarise(transcript)
        title = (
            f"refgame: {', '.join(protocol.name for protocol in transcript.config.protocols)} on {summary.task.name}"
        )
        view = comparison(summary, transcript)
        blocks = list(stamped_as_mock(view) if summary.mock else view)
        auditor = Auditor()
        auditor.read(run_messages(folder, TRIALS, transcript.logged))
        audited = auditor.finish([TRIALS], [])
        blocks += [Heading("Audit"), tally(audited), *findings(audited)]
        return Scored(summary, title, blocks, page(title, blocks, browser_data(transcript, auditor)))


@dataclass(frozen=True)
class Report:
    path: Path
    """The page. Any exports lie beside it."""
    summaries: dict[str, Summary | TrainingSummary]

    def to_dict(self) -> dict[str, Any]:
        return {"report": str(self.path), "runs": {n: s.model_dump(mode="json") for n, s in self.summaries.items()}}

    @property
    def table(self) -> "DataFrame":
        """A row for each arm of a comparison and each seed of a training."""
        return frame(_rows(self.summaries))

    def show(self) -> None:
        show(side_by_side(self.summaries), report=self.path)


def report(*folders: str | PathLike[str], out: str | PathLike[str] | None = None) -> Report:
    """Score finished runs again from their transcripts. No model is called.

    One run with no `out` gets its own summary and page afresh. Otherwise a new folder gets the page, with the runs
    side by side, and the exports: `report.md`, `results.csv`, `trials.csv` and `figures/*.svg`.
    """
    runs = [RunFolder(Path(folder).expanduser()) for folder in folders]
    if not runs:
        raise InputError("There is nothing to report on; name one or more run folders.")
    names = [run.path.resolve().name for run in runs]
    names = names if len(set(names)) == len(names) else [f"{number}: {name}" for number, name in enumerate(names, 1)]
    results = [scored(run) for run in runs]
    summaries = {name: result.summary for name, result in zip(names, results, strict=True)}
    if len(runs) == 1 and out is None:
        with locked(runs[0].path):
            results[0].save(runs[0])
        return Report(runs[0].path / REPORT, summaries)
    _, title, blocks, html = results[0]
    if len(runs) > 1:
        title, blocks = f"refgame: {len(runs)} runs side by side", list(side_by_side(summaries))
        html = page(title, blocks)
    with claimed(None if out is None else Path(out).expanduser(), "report") as path:
        tables = {"results.csv": _rows(summaries), "trials.csv": _trial_rows(names, runs, summaries)}
        for name, text in ({REPORT: html} | exported(title, blocks, tables)).items():
            RunFolder(path).write(name, text)
    return Report(path / REPORT, summaries)


def _rows(summaries: dict[str, Summary | TrainingSummary]) -> list[dict[str, Any]]:
    rows = []
    for name, summary in summaries.items():
        if isinstance(summary, Summary):
            about = {"run": name, "task": summary.task.name, "sender": summary.sender, "receiver": summary.receiver}
            rows += [{**about, "arm": arm, **flattened(found.model_dump())} for arm, found in summary.arms.items()]
        else:
            rows += [{"run": name, "task": summary.task.name, **flattened(run.model_dump())} for run in summary.runs]
    return rows


def _trial_rows(
    names: Sequence[str], runs: Sequence[RunFolder], summaries: dict[str, Summary | TrainingSummary]
) -> list[dict[str, Any]]:
    return [
        {
            "run": name,
            **players(config, trial),
            **trial.key._asdict(),
            "target": render_item(trial.target),
            "message": trial.message,
            "answer": trial.answer and render_item(trial.answer),
            "outcome": trial.outcome,
        }
        for name, run in zip(names, runs, strict=True)
        if isinstance(summaries[name], Summary) and (config := run.config())
        for trial in run.trials()
    ]
