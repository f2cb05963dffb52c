"""An audit, as blocks and as JUnit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from refgame.auditing.registry import KINDS
from refgame.core.results.audit import SEVERITIES, AuditSummary, Finding
from refgame.formats.figures import number, percent
from refgame.formats.rendering import render_item
from refgame.reporting.blocks import Block, Heading, Line, Style, table
from refgame.reporting.learning import dictionary_table
from refgame.reporting.text import inert

_ROWS_SHOWN = 15
_LINES_SHOWN = 6
_DETAIL_SHOWN = 300
_NOT_XML = re.compile("[\ufffe\uffff]")
_STYLES: dict[str, Style] = {"error": "bad", "warning": "warning", "info": "label"}


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(summary: AuditSummary) -> str:
    counts = Counter(finding.severity for finding in summary.findings)
    found = ", ".join(f"{counts[severity]} {severity}" for severity in reversed(SEVERITIES) if counts[severity])
    calls = f" with {_counted(summary.tool_calls, 'tool call')}" if summary.tool_calls else ""
    unread = f" NOT READ: {summary.unread:,} of the log's records or parts." if summary.unread else ""
    return f"{_counted(summary.messages, 'message')}{calls}.{unread} Findings: {found or 'none'}."


def findings(summary: AuditSummary, most: int | None = None) -> Iterator[Block]:
    """By kind, so that what to do is said once. `most` limits those shown of each kind, and their length."""
    for kind in dict.fromkeys(finding.kind for finding in summary.findings):
        own = [finding for finding in summary.findings if finding.kind == kind]
        yield Line(f"{own[0].severity}: {kind}", _STYLES[own[0].severity])
        for finding in own[:most]:
            lesser = f" ({finding.severity})" * (finding.severity != own[0].severity)
            cut = most and len(finding.detail) > _DETAIL_SHOWN
            detail = f"{finding.detail[:_DETAIL_SHOWN]}… (--json and --html have it all)" if cut else finding.detail
            yield Line(f"{finding.file}:{finding.line}{lesser}: {detail}{_repeats(finding)}", indent=1)
            yield from [Line(finding.evidence, "code", 2)] * bool(finding.evidence)
        if most and own[most:]:
            yield Line(f"And {len(own) - most} more; --json and --html have them all.", indent=1)
        yield Line(f"What to do: {own[0].remedy}", indent=1)


def _repeats(finding: Finding) -> str:
    others = list(dict.fromkeys(finding.lines))[1:]
    where = f", also on line {', '.join(map(str, others[:_LINES_SHOWN]))}{' …' * (len(others) > _LINES_SHOWN)}"
    return f" [{finding.count:,} times{where * bool(others)}]" * (finding.count > 1)


def audit(summary: AuditSummary, *, whole: bool = False) -> Iterator[Block]:
    """`whole` is for a page, which has room for every row."""
    rows = None if whole else _ROWS_SHOWN
    yield Line(tally(summary), "verdict")
    yield from findings(summary, None if whole else 5)
    yield from summary.notes
    if summary.translations:
        yield Heading("The first messages, translated")
        made = table("line", "message", "meaning", left=(1, 2))
        for said in summary.translations[: 100 if whole else 5]:
            meaning = "(cannot be decoded)" if said["item"] is None else render_item(said["item"])
            made.add_row(str(said["line"]), inert(said["message"], 60), inert(meaning, 300))
        yield made
    yield Heading("By speaker" + f" (the first {rows})" * (len(summary.speakers) > (rows or len(summary.speakers))))
    made = table("speaker", "messages", "chars/\nmessage", "words/\nmessage")
    for speaker in summary.speakers[:rows]:
        made.add_row(
            inert(speaker.speaker or "(unnamed)", 60),
            f"{speaker.messages:,}",
            number(speaker.chars, 1),
            number(speaker.words, 1),
        )
    yield made
    yield Heading("By round" + f" (the first {rows})" * (len(summary.rounds) > (rows or len(summary.rounds))))
    made = table("round", "messages", "chars/\nmessage", "words/\nmessage", "new\nwords", "reused\nwords", "accuracy")
    for one in summary.rounds[:rows]:
        figures = (
            number(one.chars, 1),
            number(one.words, 1),
            number(one.new_words, 0, "-"),
            number(one.reused_words, 0, "-"),
        )
        made.add_row(
            inert(one.round or "all", 60),
            f"{one.messages:,}",
            *figures,
            "-" if one.accuracy is None else percent(one.accuracy),
        )
    yield made
    if summary.languages:
        yield Heading("Structure of the messages with targets")
        made = table("conversation", "messages", "topsim", "posdis", "bosdis", "entropy\n(bits)", "collisions")
        for language in summary.languages:
            found = language.structure
            shown = (
                number(figure, 2, "-") for figure in (found.topsim, found.posdis, found.bosdis, found.entropy_bits)
            )
            made.add_row(inert(language.name, 60), str(found.messages), *shown, str(found.collisions))
        yield made
    coded = [one for one in summary.languages if any(entry.piece != entry.value for entry in one.dictionary)]
    for language in coded[: None if whole else 1]:
        yield Heading(f"Dictionary induced from {language.name}")
        yield dictionary_table(language.dictionary)


def junit(summary: AuditSummary, failing: Sequence[Finding]) -> str:
    """A test case for each kind that is clean, and one for each finding."""
    suite = ElementTree.Element("testsuite", name="refgame audit", failures=str(len(failing)), errors="0")
    for kind in KINDS:
        own = [finding for finding in summary.findings if finding.kind == kind]
        if not own:
            ElementTree.SubElement(suite, "testcase", classname=kind, name="none found")
        for finding in own:
            place = {"name": inert(f"{finding.file}:{finding.line}: {finding.detail}"), "file": inert(finding.file)}
            case = ElementTree.SubElement(suite, "testcase", place, classname=kind, line=str(finding.line))
            about = {"message": inert(finding.detail), "type": finding.severity} if finding in failing else {}
            body = ElementTree.SubElement(case, "failure" if about else "system-out", about)
            body.text = "\n".join(map(inert, (finding.evidence + _repeats(finding), finding.remedy)))
    suite.set("tests", str(len(suite)))
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], ElementTree.tostring(suites, encoding="unicode"))
