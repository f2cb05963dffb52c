"""What an audit finds and describes."""

from typing import Literal, TypeAlias, get_args

from refgame.records.base import Record
from refgame.records.structure import Structure
from refgame.records.summary import Entry

Severity: TypeAlias = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Finding(Record):
    """Repeats are one finding, which shows the first."""

    kind: str
    severity: Severity
    file: str
    line: int
    detail: str
    evidence: str
    remedy: str
    count: int
    lines: list[int]
    """Of the first 1,000 repeats."""


class SpeakerFigures(Record):
    speaker: str
    messages: int
    chars: float


class RoundFigures(Record):
    round: str
    messages: int
    chars: float
    new_words: int | None
    reused_words: int | None
    """Distinct words that an earlier round has too. None where the vocabulary was too large to keep."""
    accuracy: float | None


class LanguageFigures(Record):
    """For the messages with targets of one conversation, or of a file's short conversations together."""

    name: str
    dictionary: list[Entry]
    structure: Structure


class AuditSummary(Record):
    messages: int
    tool_calls: int
    files: list[str]
    findings: list[Finding]
    speakers: list[SpeakerFigures]
    rounds: list[RoundFigures]
    languages: list[LanguageFigures]
    notes: list[str]
