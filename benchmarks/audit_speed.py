"""Messages a second and peak memory of the whole `refgame audit` process, on messages of 200 characters."""

import csv
import json
import random
import string
import sys
import tempfile
from pathlib import Path

from measuring import measured_process

SCHEMA = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "status": {"enum": ["open", "done"]}, "note": {"type": "string"}},
    "required": ["id", "status", "note"],
    "additionalProperties": False,
}


def sentences(count, length):
    """Zipf's law over 30,000 words, with an id in each."""
    rng = random.Random(0)
    words = [
        "the",
        "to",
        "and",
        "is",
        *("".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(30_000)),
    ]
    text = " ".join(rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=1_000_000))
    for number in range(count):
        start = rng.randrange(len(text) - length)
        yield f"#{number % 50_000} {text[start : start + length]}"[:length]


def chats(file, count):
    said = sentences(count, 200)
    for _ in range(count // 20):
        turns = [{"role": ("user", "assistant")[turn % 2], "content": next(said)} for turn in range(20)]
        print(json.dumps({"messages": turns}), file=file)


def table(file, count):
    rows = ((n // 20, "ab"[n % 2], n % 20, text) for n, text in enumerate(sentences(count, 200)))
    writer = csv.writer(file)
    writer.writerow(("conversation", "speaker", "round", "message"))
    writer.writerows(rows)


def objects(file, count):
    for number, note in enumerate(sentences(count, 155)):
        print(json.dumps({"message": json.dumps({"id": number, "status": "open", "note": note})}), file=file)


if __name__ == "__main__":
    print("| Log | Messages | Messages a second | Memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        log, schema = Path(scratch, "log"), Path(scratch, "schema.json")
        schema.write_text(json.dumps(SCHEMA))
        for name, write, count, options in (
            ("OpenAI chat JSONL", chats, 1_000_000, []),
            ("CSV", table, 300_000, []),
            ("JSON messages", objects, 300_000, []),
            ("JSON messages, with `--schema`", objects, 100_000, ["--schema", schema]),
        ):
            with log.open("w", newline="") as file:
                write(file, count)
            seconds, megabytes = measured_process(
                [sys.executable, "-m", "refgame", "audit", log, "--fail-on=never", *options]
            )
            print(f"| {name} | {count:,} | {count / seconds:,.0f} | {megabytes:.0f} MB |", flush=True)
