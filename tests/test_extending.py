"""A game or a protocol is one class and one registration, and the mock plays whatever has a codec."""

import re

import pytest
from support import lines, mock_run, trials_of, write

import refgame
from refgame.core.errors import UnreadableError
from refgame.formats import prompts
from refgame.formats.embedded_json import wrapped_text
from refgame.games.base import Game
from refgame.games.registry import GAMES
from refgame.protocols.base import Protocol
from refgame.protocols.registry import KINDS


class OneField(Game):
    """The receiver is asked for one field, and the sender does not know which."""

    def draw(self, pool, number, rng):
        return pool.alone(number)._replace(asked=rng.choice(self.task.field_names))

    def wrong_fields(self, draw, answer):
        return () if answer == draw.target[draw.asked] else (draw.asked,)

    @property
    def chance(self):
        return sum(1 / len(field.values) for field in self.task.fields) / len(self.task.fields)

    def read_answer(self, text, message, question):
        return wrapped_text(text, "item") or text

    def mock_answer(self, decoded, message, question, rng, *, misread):
        return "?" if misread else decoded.get(question.text, "?")


class Query(Protocol):
    default_instructions = "A message is a URL's query string."

    def encode(self, payload):
        return "&".join(f"{name}={value}" for name, value in payload.items())

    def decode(self, message):
        if "=" not in message:
            raise UnreadableError("it has no pair")
        return dict(pair.split("=") for pair in message.split("&"))


def test_a_new_game_is_played_probed_resumed_and_reported(monkeypatch, capsys):
    monkeypatch.setitem(GAMES, "field", OneField)
    result = refgame.resume(mock_run(answer="field", model="mock:0.3", probes="outsider,muted").folder, trials=30)
    exam = trials_of(result)
    assert all((t["answer"] == t["target"][t["asked"]]) == (t["outcome"] == "correct") for t in exam)
    assert {t["outcome"] for t in exam} == {"correct", "wrong"}
    assert result.summary.arms["json"].chance == pytest.approx((1 / 4 + 1 / 8 + 1 / 8 + 1 / 5) / 4)
    call = next(
        c for c in lines(result.folder, "calls.jsonl") if (c["key"]["phase"], c["key"]["role"]) == ("exam", "receiver")
    )
    assert call["request"]["messages"][-1]["content"].endswith(("size", "colour", "shape", "pattern"))
    result.show(verbose=True)
    assert "field;" in capsys.readouterr().out
    assert refgame.report(result.folder, out="page").path.is_file()


def test_a_new_protocol_is_played_by_the_mock_and_estimated(monkeypatch):
    monkeypatch.setitem(KINDS, "query", Query)
    result = mock_run(protocols="json,query", answer="rebuild")
    assert {(t["outcome"], t["message"].count("&")) for t in trials_of(result, "query")} == {("correct", 3)}
    estimated = mock_run(protocols="json,query", answer="rebuild", dry_run=True).estimate.arms["query"]
    assert estimated.output_tokens == result.summary.arms["query"].usage.output_tokens


YAML = 'instructions = "Write YAML."\npattern = "(\\\\w+: \\\\S+\\\\n?)+"\n'


def test_the_mock_plays_a_users_template():
    template = 'template = "ticket: {ticket}\\nteam: {team}\\npriority: {priority}"'
    result = mock_run("tickets", fields="ticket,team,priority", protocols=write("yaml.toml", YAML + template))
    assert result.summary.arms["yaml"].accuracy.value == 1


def test_the_mock_says_when_it_cannot_play_a_protocol():
    with pytest.raises(refgame.InputError, match="mock cannot play yaml, which has no encoder"):
        mock_run(protocols=write("yaml.toml", YAML))
    assert (
        "mock cannot play free" in mock_run(protocols=write("free.toml", 'instructions = "Anything."')).summary.notes[0]
    )
    found = mock_run(
        protocols="yaml.toml", model="m", base_url="http://127.0.0.1:9/v1", examples=0, dry_run=True
    ).estimate
    assert (found.arms["yaml"].calls, "is a guess" in found.notes[0]) == (16, True)


def test_a_python_protocol_with_a_reader_is_played_by_the_mock():
    names = ["size", "colour", "shape", "pattern"]
    backwards = refgame.CustomProtocol(
        "backwards",
        "Write the values backwards.",
        write=lambda item: " ".join(item.values())[::-1],
        read=lambda message: dict(zip(names, message[::-1].split(), strict=True)),
    )
    summary = mock_run(protocols=backwards, answer="rebuild").summary
    assert (summary.arms["backwards"].accuracy.value, any("cannot play" in note for note in summary.notes)) == (
        1,
        False,
    )


@pytest.mark.parametrize("options", [{"answer": "rebuild"}, {"scaffold": "table"}, {"population": 2, "generations": 2}])
def test_rewording_every_template_changes_nothing_that_the_mock_does(monkeypatch, options):
    def played():
        chosen = {"model": "mock:0.2", "probes": "outsider,codebook", "side_trials": 2, **options}
        trials = sorted(lines(mock_run(**chosen).folder, "trials.jsonl"), key=lambda t: str(list(t.values())[:5]))
        return [(t["message"], t["answer"]) for t in trials], mock_run(**chosen, dry_run=True).estimate.usage

    before, estimate = played()
    tags = re.compile(r"(\{\{.*?\}\}|\{%.*?%\})", re.DOTALL)
    reworded = {
        name: text
        if name == "codebook.schema"
        else "".join(p if n % 2 else p.replace("e", "a") for n, p in enumerate(tags.split(text)))
        for name, text in prompts.current_templates().items()
    }
    for name, text in reworded.items():
        monkeypatch.setitem(prompts.current_templates(), name, text)
    after, again = played()
    assert after == before
    assert (again.calls, again.input_tokens) == (estimate.calls, pytest.approx(estimate.input_tokens, rel=0.02))
