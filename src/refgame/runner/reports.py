"""Scores finished runs from their transcripts, and writes their pages and exports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from refgame.auditing.auditor import Auditor
from refgame.auditing.runs import run_messages
from refgame.core.bulk import no_collection
from refgame.core.errors import InputError
from refgame.core.results.summary import Summary
from refgame.core.results.training import TrainingSummary
from refgame.formats.rendering import render_payload
from refgame.reporting.audit import findings, tally
from refgame.reporting.blocks import Block, Heading
from refgame.reporting.browser import browser_data
from refgame.reporting.charts import stamped_as_mock
from refgame.reporting.comparison import comparison
from refgame.reporting.exports import exported, flattened
from refgame.reporting.page import page
from refgame.reporting.side_by_side import side_by_side
from refgame.reporting.training import code_table, training
from refgame.runner.arguments import path_of
from refgame.runner.options import File
from refgame.scoring.summarise import summarise
from refgame.scoring.training import summarise_training
from refgame.store.claim import claimed, locked
from refgame.store.folder import REPORT, SUMMARY, TRIALS, RunFolder
from refgame.store.loaded import Transcript, players

_S = TypeVar("_S", bound=Summary | TrainingSummary)
Summaries: TypeAlias = dict[str, Summary | TrainingSummary]


class Scored(NamedTuple):
    summary: Summary | TrainingSummary
    title: str
    blocks: list[Block]
    html: str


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


def conclude(folder: RunFolder, kind: type[_S]) -> _S:
    """Scores a run and stores its summary and page. The caller holds the folder's lock."""
    summary, _, _, html = scored(folder)
    assert isinstance(summary, kind)
    folder.write(SUMMARY, summary.model_dump_json(indent=2 if isinstance(summary, Summary) else None))
    folder.write(REPORT, html)
    return summary


def write_report(folders: Sequence[File], out: File | None) -> tuple[Path, Summaries]:
    runs = [RunFolder(Path(folder).expanduser()) for folder in folders]
    if not runs:
        raise InputError("There is nothing to report on; name one or more run folders.")
    names = [run.path.resolve().name for run in runs]
    names = names if len(set(names)) == len(names) else [f"{number}: {name}" for number, name in enumerate(names, 1)]
    if len(runs) == 1 and out is None:
        kind = TrainingSummary if runs[0].is_training() else Summary
        with locked(runs[0].path):
            return runs[0].path / REPORT, {names[0]: conclude(runs[0], kind)}
    results = [scored(run) for run in runs]
    summaries = {name: result.summary for name, result in zip(names, results, strict=True)}
    _, title, blocks, html = results[0]
    if len(runs) > 1:
        title, blocks = f"refgame: {len(runs)} runs side by side", list(side_by_side(summaries))
        html = page(title, blocks)
    with claimed(path_of(out), "report") as path:
        tables = {"results.csv": result_rows(summaries), "trials.csv": _trial_rows(runs, summaries)}
        for name, text in ({REPORT: html} | exported(title, blocks, tables)).items():
            RunFolder(path).write(name, text)
    return path / REPORT, summaries


def result_rows(summaries: Summaries) -> list[dict[str, Any]]:
    rows = []
    for name, summary in summaries.items():
        if isinstance(summary, Summary):
            about = {"run": name, "task": summary.task.name, "sender": summary.sender, "receiver": summary.receiver}
            rows += [{**about, "arm": arm, **flattened(found.model_dump())} for arm, found in summary.arms.items()]
        else:
            rows += [{"run": name, "task": summary.task.name, **flattened(run.model_dump())} for run in summary.runs]
    return rows


def _trial_rows(runs: Sequence[RunFolder], summaries: Summaries) -> list[dict[str, Any]]:
    return [
        {
            "run": name,
            **players(config, trial),
            **trial.key._asdict(),
            "target": render_payload(trial.target),
            "message": trial.message,
            "answer": trial.answer and render_payload(trial.answer),
            "outcome": trial.outcome,
        }
        for name, run in zip(summaries, runs, strict=True)
        if isinstance(summaries[name], Summary) and (config := run.config())
        for trial in run.trials()
    ]
