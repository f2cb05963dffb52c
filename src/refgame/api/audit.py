"""`refgame audit`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from refgame.api.frames import frame
from refgame.auditing.auditor import Auditor
from refgame.auditing.registry import KINDS
from refgame.auditing.runs import run_messages
from refgame.core.codebook import Codebook
from refgame.core.errors import InputError
from refgame.core.messages import LogRecord, Unreadable
from refgame.core.protocols import ProtocolConfig
from refgame.core.results.audit import SEVERITIES, AuditSummary, Finding, Translation
from refgame.formats.logs.log import Columns
from refgame.formats.logs.recognise import read_log
from refgame.formats.logs.sources import log_files, may_be_log
from refgame.formats.schemas import UnusableSchemaError, validator
from refgame.protocols.codebook_files import read_codebook
from refgame.protocols.definitions import read_schema, resolve_protocol
from refgame.reporting import audit as view
from refgame.reporting.browser import audit_browser
from refgame.reporting.page import page
from refgame.reporting.terminal import show
from refgame.store.folder import CONFIG, TASK, TRIALS, RunFolder

if TYPE_CHECKING:
    from pandas import DataFrame

File: TypeAlias = str | PathLike[str]


@dataclass(frozen=True)
class Audit:
    summary: AuditSummary
    failing: list[Finding]
    """The findings at or above `fail_on`, and unless that is `never`, those that mark something unread."""
    written: dict[str, Path]

    @property
    def passed(self) -> bool:
        return not self.failing

    @property
    def findings(self) -> "DataFrame":
        return frame([finding.model_dump() for finding in self.summary.findings]).reindex(
            columns=list(Finding.model_fields)
        )

    def to_dict(self) -> dict[str, Any]:
        return self.summary.model_dump()

    def show(self) -> None:
        show(view.audit(self.summary), **self.written)


def audit(
    *sources: File,
    schema: File | None = None,
    codebook: File | None = None,
    protocol: File | None = None,
    translate: File | None = None,
    message: str | None = None,
    speaker: str | None = None,
    conversation: str | None = None,
    round: str | None = None,
    target: str | None = None,
    correct: str | None = None,
    fail_on: Literal["info", "warning", "error", "never"] = "warning",
    html: File | None = None,
    junit: File | None = None,
) -> Audit:
    """Find where agents' messages stop being readable, in run folders and in other tools' logs. No model is called.

    A source is a file, a folder, or `-` for standard input. The other arguments are the options of `refgame audit`.
    """
    if not sources:
        raise InputError("There is nothing to audit; name a log, a folder, or - for standard input.")
    if fail_on not in (*SEVERITIES, "never"):
        raise InputError(f"--fail-on cannot be {fail_on!r}; choose from {', '.join(SEVERITIES)} and never.")
    outputs = {name: Path(path).expanduser() for name, path in (("page", html), ("junit", junit)) if path}
    for path in outputs.values():
        _check_replaceable(path)
    given = resolve_protocol(protocol) if protocol else None
    bound, declared = _rules(given, schema, codebook)
    columns, files, notes = Columns(message, speaker, conversation, round, target, correct), list[str](), list[str]()
    with _translations(translate, declared) as translated:
        auditor = Auditor(bound, declared, translated, given)
        for source in sources:
            auditor.read(_records(Path(source).expanduser(), columns, files, notes))
    summary = auditor.finish(files, notes)
    levels = () if fail_on == "never" else SEVERITIES[SEVERITIES.index(fail_on) :]
    failing = [
        finding for finding in summary.findings if finding.severity in levels or (levels and KINDS[finding.kind].unread)
    ]
    for name, path in outputs.items():
        title = f"refgame audit: {', '.join(Path(source).name for source in sources)}"
        text = (
            view.junit(summary, failing)
            if name == "junit"
            else page(title, view.audit(summary, whole=True), audit_browser(auditor, summary))
        )
        RunFolder(path.parent).write(path.name, text)
    return Audit(summary, failing, outputs | ({"translations": Path(translate)} if translate else {}))


def _check_replaceable(path: Path) -> None:
    """An earlier audit's output may be replaced, as CI needs, but never a log that was named by mistake."""
    if path.is_dir() or (path.is_file() and path.stat().st_size and b"refgame audit" not in _start(path)):
        raise InputError(f"{path} already exists and is no audit's output; choose another name.")


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(600)


def _rules(protocol: ProtocolConfig | None, schema: File | None, codebook: File | None) -> tuple[Any, Codebook | None]:
    """The schema and the codebook that bind the messages."""
    bound = read_schema(Path(schema)) if schema else None
    declared = read_codebook(Path(codebook)) if codebook else None
    if protocol:
        if schema or codebook or not (protocol.json_schema or protocol.codebook or protocol.pattern or protocol.budget):
            raise InputError("--protocol needs a schema, codebook, pattern or budget, and no --schema or --codebook.")
        bound, declared = protocol.json_schema, protocol.codebook
    try:
        validator({} if bound is None else bound)
    except (UnusableSchemaError, RecursionError) as error:
        source = protocol.name if protocol else schema
        raise InputError(
            f"Cannot use {source} as a JSON Schema ({error}); correct it, with all its parts inline."
        ) from None
    return bound, declared


@contextmanager
def _translations(file: File | None, codebook: Codebook | None) -> Iterator[Callable[[Translation], object] | None]:
    if not file:
        yield None
        return
    if not (codebook and codebook.layout):
        raise InputError("--translate needs a regular code; add --protocol with what `refgame freeze` wrote.")
    path = Path(file).expanduser()
    if path.is_dir() or (path.is_file() and not _start(path).startswith(b'{"file": ') and path.stat().st_size):
        raise InputError(f"{path} already exists and is no audit's output; choose another name.")
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w", encoding="utf-8") as out:
            yield lambda translation: out.write(f"{json.dumps(translation._asdict())}\n")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}); make room or allow it.") from None
    finally:
        draft.unlink(missing_ok=True)


def _is_run(path: Path) -> bool:
    return (path / CONFIG).is_file() and (path / TASK).is_file()


def _records(path: Path, columns: Columns, files: list[str], notes: list[str]) -> Iterator[LogRecord]:
    if _is_run(path):
        folder = RunFolder(path)
        if folder.is_training():
            notes.append(f"{path} is a training run, whose agents send symbols; see its report instead.")
        else:
            files.append(str(path / TRIALS))
            yield from run_messages(folder, files[-1], folder.trials())
    elif path.is_dir():
        logs, others = log_files(path)
        runs = [log.parent for log in logs if log.name == CONFIG and _is_run(log.parent)]
        logs, others = ([file for file in found if not set(file.parents) & set(runs)] for found in (logs, others))
        if not runs and not logs:
            raise InputError(f"{path} holds no run and no JSON, JSONL, CSV or TSV file; name a folder of logs.")
        if no_logs := [file for file in others if not may_be_log(file)]:
            notes.append(f"{path}: passed over {len(no_logs)} files that are no logs, such as {no_logs[0].name}.")
        for file in filter(may_be_log, others):
            yield Unreadable(str(file), 1, "files of this type are not read from a folder", broken=False)
        for part in (*runs, *logs):
            try:
                yield from _records(part, columns, files, notes)
            except InputError as error:  # one odd file must not cost the audit of the rest
                yield Unreadable(str(part), 1, str(error).rstrip("."))
    else:
        files.append(str(path))
        yield from read_log(str(path), columns, notes)
