"""The readers of other tools' logs."""

import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write
from typer.testing import CliRunner

import refgame
from refgame.cli import app
from refgame.core.messages import OtherText, Unreadable
from refgame.formats.logs.log import Columns
from refgame.formats.logs.recognise import read_log

ARGUMENTS = {"city": "Oslo", "days": 2}
SCHEMA = {"type": "object", "required": ["city"]}
EXPECTED = [
    ("system", "Be brief.", []),
    ("user", "Weather?", []),
    ("assistant", "Looking.", [("weather", ARGUMENTS, {"weather": SCHEMA})]),
    ("tool", "Rain.", []),
    ("assistant", "It rains.", []),
]
OPENAI = {
    "tools": [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}],
    "messages": [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "content": [{"type": "text", "text": "Weather?"}, {"type": "image_url", "image_url": {"url": "x"}}],
        },
        {
            "role": "assistant",
            "content": "Looking.",
            "tool_calls": [
                {"id": "1", "type": "function", "function": {"name": "weather", "arguments": json.dumps(ARGUMENTS)}}
            ],
        },
        {"role": "tool", "tool_call_id": "1", "content": "Rain."},
        {"role": "assistant", "content": "It rains."},
    ],
}
ANTHROPIC = {
    "system": [{"type": "text", "text": "Be brief."}],
    "tools": [{"name": "weather", "input_schema": SCHEMA}],
    "messages": [
        {"role": "user", "content": "Weather?"},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hm.", "signature": "s"},
                {"type": "text", "text": "Looking."},
                {"type": "tool_use", "id": "1", "name": "weather", "input": ARGUMENTS},
            ],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "Rain."}]}],
        },
        {"role": "assistant", "content": [{"type": "text", "text": "It rains."}]},
    ],
}
WITH_RESPONSE = {
    "request": OPENAI | {"messages": OPENAI["messages"][:-1]},
    "response": {"choices": [{"index": 0, "message": OPENAI["messages"][-1]}]},
}
OTEL_TURNS = [
    {"role": "user", "parts": [{"type": "text", "content": "Weather?"}]},
    {
        "role": "assistant",
        "parts": [
            {"type": "text", "content": "Looking."},
            {"type": "tool_call", "name": "weather", "arguments": ARGUMENTS},
        ],
    },
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "1", "response": "Rain."}]},
    {"role": "assistant", "parts": [{"type": "text", "content": "It rains."}]},
]


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": any_value(member)} for key, member in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def trace(encode):
    """Two model calls, the second repeating the first's history, with the tool's own span between them."""

    def span(start, **attributes):
        listed = [{"key": f"gen_ai.{key}", "value": encode(value)} for key, value in attributes.items()]
        return {"traceId": "ab", "startTimeUnixNano": str(start), "attributes": listed}

    def chat(start, heard):
        definitions = [{"type": "function", "name": "weather", "parameters": SCHEMA}]
        turns = {
            "input.messages": OTEL_TURNS[:heard],
            "output.messages": [OTEL_TURNS[heard]],
            "tool.definitions": definitions,
        }
        return span(start, system_instructions=[{"type": "text", "content": "Be brief."}], **turns)

    tool = span(20, **{"tool.name": "weather", "tool.call.arguments": ARGUMENTS, "tool.call.result": "Rain."})
    return {"resourceSpans": [{"scopeSpans": [{"spans": [chat(100, 3), tool, chat(9, 1)]}]}]}


def read(text, **columns):
    Path("log").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [record for record in read_log("log", Columns(**columns), []) if not isinstance(record, OtherText)]


def said(records):
    return [(m.speaker, m.text, [(c.name, json.loads(c.arguments), c.tools) for c in m.calls]) for m in records]


FORMATS = {
    "OpenAI": OPENAI,
    "a list of conversations": [OPENAI],
    "request and response": WITH_RESPONSE,
    "Anthropic": ANTHROPIC,
    "OTLP, structured": trace(any_value),
    "OTLP, as JSON text": trace(lambda value: any_value(value if isinstance(value, str) else json.dumps(value))),
}


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("document", FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_same_conversation(document, indent):
    text = json.dumps(document, indent=indent)
    assert said(read(text)) == said(read(gzip.compress(b"\xef\xbb\xbf" + text.encode()))) == EXPECTED


def test_an_autogen_history_has_named_agents_and_each_message_its_line():
    history = [
        {"name": "critic", "role": "user", "content": "No."},
        {"name": "writer", "role": "assistant", "content": "Yes."},
    ]
    assert [(m.speaker, m.by_agent, m.line) for m in read(json.dumps(history, indent=1))] == [
        ("critic", True, 2),
        ("writer", True, 7),
    ]
    assert [(m.speaker, m.line) for m in read("\n\n".join(map(json.dumps, history)))] == [("critic", 1), ("writer", 3)]


def test_earlier_opentelemetry_conventions():
    flat = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Hi", "gen_ai.completion.0.content": "Hello"}
    span = {"attributes": any_value(flat)["kvlistValue"]["values"]}
    events = [
        {"eventName": "gen_ai.user.message", "body": any_value({"content": "Hi"})},
        {"eventName": "gen_ai.choice", "body": any_value({"index": 0, "message": {"content": "Hello"}})},
    ]
    for document in (
        {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]},
        {"resourceLogs": [{"scopeLogs": [{"logRecords": events}]}]},
    ):
        assert said(read(json.dumps(document))) == [("user", "Hi", []), ("assistant", "Hello", [])]


TEXT = st.text(st.sampled_from('ab é,;\t"\n{}\\'), min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(TEXT, min_size=1, max_size=5), st.sampled_from(",;\t"), st.sampled_from(["", "\ufeffA title\r\n\r\n"]))
def test_a_table_gives_its_messages_however_it_is_saved(texts, delimiter, title):
    rows, saved = [("Who", "Said", "Round", "Correct"), *(("ann", text, "2", "TRUE") for text in texts)], io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows(rows)
    jsonl = "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
    for text in (title + saved.getvalue(), jsonl):
        found = [(m.speaker, m.text, m.round, m.correct) for m in read(text, message="said", speaker="who")]
        assert found == [("ann", text, "2", True) for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        b'{"message": "a"}\n{"message": "b\n{"message": "c"}\n{"message": "d"}',
        b'{"message": "a"}\n{"message": "caf\xe9"}\n{"message": "c"}\n{"message": "d"}',
        b'{"message": "a"}\n{"other": 1}\n{"message": "c"}\n{"message": "d"}',
        b'{"message": "a"}\n' + b"[" * 10_000 + b'\n{"message": "c"}\n{"message": "d"}',
    ],
    ids=["cut short", "not UTF-8", "no message", "too deep"],
)
def test_a_broken_line_is_reported_and_the_rest_is_read(text):
    assert [(r.line, getattr(r, "text", None)) for r in read(text)] == [(1, "a"), (2, None), (3, "c"), (4, "d")]


@pytest.mark.parametrize("broken", ['x,"never closed', "x,b,c"])
def test_so_is_a_broken_row(broken):
    records = read(f"speaker,message\nx,a\n{broken}\nx,c\nx,d\n")
    assert [(r.line, getattr(r, "text", None)) for r in records] == [(2, "a"), (3, None), (4, "c"), (5, "d")]


def test_a_stray_quote_does_not_swallow_rows_up_to_the_next_quoted_cell():
    records = read('speaker,message\nx,a\nx,"oops\nx,b\nx,"c, d"\n')
    assert [(r.line, getattr(r, "text", None)) for r in records] == [(2, "a"), (3, None), (4, "b"), (5, "c, d")]


@pytest.mark.parametrize(
    "form", ["[{0},\n{0}\n]", '{{"messages": [\n{0},\n{0}\n]}}', "\n" * 60 + "{0}\n{0}", "[\n{0}\n,\n{0}\n]"]
)
def test_documents_and_lines_are_told_apart(form):
    assert [message.text for message in read(form.format('{"role": "user", "content": "a"}'))] == ["a", "a"]


def test_a_gzip_file_that_is_cut_short_gives_what_it_has():
    records = read(gzip.compress("".join(f'{{"message": "{n**5}"}}\n' for n in range(20_000)).encode())[:-500])
    assert len(records) > 15_000
    assert isinstance(records[-1], Unreadable)


KEYS = "role content parts messages type text tool_calls function name arguments tools choices message system input"
JUNK = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["user", "assistant", "text", "tool_use", "tool_result", "{", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=15,
)


@given(JUNK, st.sampled_from(KEYS.split()))
def test_junk_beside_a_good_line_never_crashes_or_costs_that_line(junk, key):
    damaged = [{"messages": [{"role": "assistant", "content": "x", key: junk}], "tools": junk}, {key: junk}, junk]
    write("log", "\n".join(map(json.dumps, [OPENAI, *damaged])))
    assert refgame.audit("log").summary.messages >= 5


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (b"", {}, "holds no messages"),
        (b"a,b\n1,2\n", {}, "name its column of messages with --message: choose from a, b"),
        (b"a,b\n1,2\n", {"message": "a", "round": "c"}, "no column 'c' for --round"),
        ("message\nhi".encode("utf-16"), {}, "not UTF-8"),
        (b'{\n "messages": [\n  {"role": }\n', {}, "line 3: it is not valid JSON"),
        (json.dumps({"resourceSpans": []}).encode(), {}, "capture of message content"),
        (b"message\n" + b"x" * 2000, {}, "line 2 is over"),
        (gzip.compress(b"message\n" + b"x\n" * 500_000), {}, "unpacks to over"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_at_all_is_refused(monkeypatch, content, options, words):
    monkeypatch.setattr("refgame.formats.logs.sources.MAX_LINE_CHARACTERS", 1000)
    monkeypatch.setattr("refgame.formats.logs.sources.MAX_EXPANSION", 5)
    with pytest.raises(refgame.InputError, match=words):
        read(content, **options)


def test_a_folder_and_standard_input():
    Path("logs/old").mkdir(parents=True)
    Path("logs/old/a.json.gz").write_bytes(gzip.compress(json.dumps(OPENAI).encode()))
    for name, text in (("b.json", json.dumps(ANTHROPIC)), ("c.csv", "a,b\n1,2"), ("d.png", "")):
        write(f"logs/{name}", text)
    summary = refgame.audit("logs").summary
    assert (summary.messages, [Path(finding.file).name for finding in summary.findings]) == (10, ["c.csv"])
    assert "d.png" in summary.notes[0]
    piped = CliRunner().invoke(app, ["audit", "-", "--json"], input=json.dumps(OPENAI))
    assert (piped.exit_code, json.loads(piped.stdout)["messages"]) == (0, 5)
