"""The data behind the page's transcript browser."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from refgame.auditing.auditor import OPENING, Auditor
from refgame.core.codebook import Codebook
from refgame.core.errors import UnreadableError
from refgame.core.results.audit import AuditSummary
from refgame.core.seeds import stream
from refgame.core.trials import Trial
from refgame.formats.marks import MARK, data_url
from refgame.formats.rendering import render_item, render_payload
from refgame.protocols.layout import LayoutCodec
from refgame.reporting.text import visible
from refgame.scoring.dictionary import Inducer, Piece, pieces
from refgame.store.folder import CALLS
from refgame.store.journal import read_exchanges
from refgame.store.loaded import Transcript

MOST_TRIALS = 2000
MOST_PROMPT_CHARACTERS = 8_000_000

MOST_PICTURE_BYTES = 6_000_000
_MESSAGES_FOR_GLOSSES = 300
_LONGEST_SHOWN = 4000


def _sample(transcript: Transcript) -> tuple[list[Trial], int]:
    """A random sample in which every arm and phase has an equal share as far as it can fill it; and the total."""
    phases = sorted(transcript.phases(), key=len)
    chosen: list[Trial] = []
    for number, trials in enumerate(phases):
        share = (MOST_TRIALS - len(chosen)) // (len(phases) - number)
        chosen += stream(0, "browser").sample(trials, min(share, len(trials)))
    order = transcript.config.arms
    return sorted(chosen, key=lambda t: (order.index(t.arm), t.phase != "exam", t.key)), sum(map(len, phases))


class _Glosser:
    """From the codebook in force; where none is declared, from the dictionary induced from the pair's exam."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._books = {(book.arm, book.pair, book.version): book.codebook for book in transcript.codebooks}
        self._codec = cache(LayoutCodec)
        self._induced: dict[tuple[str, int], list[tuple[Piece, str, str]]] = {}

    def glosses(self, trial: Trial) -> list[str]:
        message = trial.message or ""
        codebook = self._books.get((trial.arm, trial.pair, trial.codebook_version or 0), Codebook())
        if codebook.layout:
            with suppress(UnreadableError):
                codec = self._codec(codebook)
                read = ((name, piece, codec.meanings(name, piece)) for name, piece in codec.pieces(message).items())
                return [f"{piece} = {name}: {' or '.join(meant) or '?'}" for name, piece, meant in read]
            return []
        if table := codebook.table():
            return [f"{part} = {' or '.join(meant)}" for part, meant in declared_meanings(table, message).items()]
        if (trial.arm, trial.pair) not in self._induced:
            exam = self._transcript.trials(trial.arm, "exam")
            start = trial.pair * self._transcript.config.game.trials
            said = [
                (t.target, t.message)
                for t in exam[start : start + _MESSAGES_FOR_GLOSSES]
                if t.message and t.pair == trial.pair
            ]
            found = Inducer(self._transcript.task.fields, said).induce()
            self._induced[trial.arm, trial.pair] = [
                (f.piece, *meaning) for meaning, f in found.items() if f.precision >= 0.9
            ]
        entries = [entry for entry in self._induced[trial.arm, trial.pair] if entry[0].text != entry[2]]
        present = pieces(message, not all(piece.whole_word for piece, _, _ in entries)) if entries else frozenset()
        return [f"{piece.text} ≈ {field}: {value}" for piece, field, value in entries if piece in present]


def declared_meanings(table: dict[str, dict[str, str]], message: str) -> dict[str, list[str]]:
    """Each declared code in the message, longest first where they overlap, with all that it may mean."""
    meanings = defaultdict(list)
    for field, codes in table.items():
        for value, code in codes.items():
            meanings[code].append(f"{field}: {value}")
    found = re.findall("|".join(map(re.escape, sorted(meanings, key=len, reverse=True))), message)
    return {code: meanings[code] for code in found}


def browser_data(transcript: Transcript, auditor: Auditor) -> dict[str, Any]:
    """Prompts repeat, so each distinct turn is stored once in `texts`, and calls refer to it by number."""
    trials, total = _sample(transcript)
    texts: dict[str, int] = {}
    calls, size = defaultdict(list), 0
    for key, record in read_exchanges(transcript.folder.path / CALLS, {trial.key for trial in trials}):
        turns = [f"{turn['role']}\n{turn['content']}" for turn in record["request"]["messages"]]
        turns.append(f"reply\n{_reply(record['reply'])}")
        size += sum(len(turn) for turn in turns if turn not in texts)
        if size <= MOST_PROMPT_CHARACTERS:
            numbers = [texts.setdefault(turn, len(texts)) for turn in turns]
            calls[key[:5]].append({"role": key.role + ", repair" * bool(key.attempt), "turns": numbers})
    glosser = _Glosser(transcript)
    marks = {message.trial: found for message, found in auditor.findings.marked.values()}
    rows = []
    for trial in trials:
        stage = trial.phase.replace("practice", "round").replace(":", " ") + f" {trial.round}" * bool(trial.round)
        message = trial.raw_message if trial.message is None else trial.message
        facts = {
            "seen": trial.cue or "",
            "target": render_payload(trial.target),
            "candidates": " ".join(trial.pictures) or "\n".join(map(render_item, trial.candidates)),
            "asked": trial.asked,
            "message": message or "(empty)",
            "glosses": "\n".join(glosser.glosses(trial)),
            "answer": render_payload(trial.answer) if trial.answer else trial.problem or "",
        }
        tags = {"arm": trial.arm, "round": stage, "outcome": trial.outcome}
        where = f"{trial.arm} · pair {trial.pair} · {stage} · {trial.trial}"
        where += f" · sender {trial.agents[0]} to receiver {trial.agents[1]}" if trial.agents else ""
        rows.append(_row(where, tags, message, facts, marks.get(trial.key, [])) | {"calls": calls[trial.key]})
    remark = f" This page shows a random sample of the run's {total:,}; trials.jsonl has them all." * (
        total > len(rows)
    )
    remark += " Some prompts are left out for size; calls.jsonl has them all." * (size > MOST_PROMPT_CHARACTERS)
    return {
        "rows": rows,
        "noun": "trials",
        "remark": remark,
        "texts": list(map(visible, texts)),
        "pictures": _pictures(transcript, trials, texts),
    }


def _pictures(transcript: Transcript, trials: Sequence[Trial], texts: Iterable[str]) -> dict[str, str]:
    """As data URLs, each once, for as many as the page has room for."""
    found: dict[str, str] = {}
    shown = (*(seen for trial in trials for seen in (trial.cue or "", *trial.pictures)), *texts)
    size = 0
    for name in dict.fromkeys(name for text in shown if transcript.task.pictured for name in MARK.findall(text)):
        if size < MOST_PICTURE_BYTES and (content := transcript.folder.shown_picture(name)):
            found[name], size = data_url(name, content), size + len(content)
    return found


def _row(where: str, tags: dict[str, str], message: str, facts: dict[str, str], findings: list[str]) -> dict[str, Any]:
    kinds = [finding.partition(":")[0] for finding in findings]
    return {
        "where": visible(where),
        "tags": {name: [visible(value)] for name, value in tags.items()} | {"finding": list(dict.fromkeys(kinds))},
        "message": visible(message[:200]),
        "facts": [[name, visible(text)] for name, text in {"findings": "\n".join(findings), **facts}.items() if text],
        "calls": [],
    }


def audit_browser(auditor: Auditor, summary: AuditSummary) -> dict[str, Any]:
    """A log's first messages, and those with findings."""
    marked = auditor.findings.marked
    messages = {id(message): message for message in (*auditor.opening, *(message for message, _ in marked.values()))}
    rows = []
    for number, message in sorted(messages.items(), key=lambda part: (part[1].file, part[1].line)):
        calls = "\n".join(f"{call.name} {call.arguments}" for call in message.calls)
        facts = {"message": message.text, "tool calls": calls, "reasoning": message.aside}
        if number not in marked:
            facts |= {name: f"{text[:_LONGEST_SHOWN]}…" for name, text in facts.items() if len(text) > _LONGEST_SHOWN}
        facts |= {"target": render_item(message.target or {}), "conversation": message.conversation}
        tags = {"speaker": message.speaker, "round": message.round}
        if message.correct is not None:
            tags["outcome"] = "correct" if message.correct else "wrong"
        where = " · ".join(filter(None, (f"{Path(message.file).name}:{message.line}", message.speaker)))
        rows.append(_row(where, tags, message.text or calls, facts, marked[number][1] if number in marked else []))
    remark = f" Of all {summary.messages:,}, this page shows the first {OPENING:,} and those with findings."
    return {"rows": rows, "noun": "messages", "remark": remark * (summary.messages > OPENING), "texts": []}


def _reply(raw: dict[str, Any]) -> str:
    content = ((raw.get("choices") or [{}])[0].get("message") or {}).get("content")
    return content if isinstance(content, str) else json.dumps(raw, ensure_ascii=False)
