"""A codebook that a user wrote: a table of codes and meanings, or a JSON object."""

from pathlib import Path
from typing import Any

from refgame.core.codebook import Code, Codebook
from refgame.core.errors import InputError
from refgame.formats import exact_json
from refgame.formats.files import read_text
from refgame.formats.rendering import folded, parse_item
from refgame.formats.tables.table import read_table

_FORMS = 'use a table with the columns code and meaning, {"code": "meaning"} or {"field": {"value": "code"}}'


def read_codebook(path: Path) -> Codebook:
    try:
        document = exact_json.loads(read_text(path, 2**24))
    except ValueError:
        document = None
    return written_codebook(document, path) if isinstance(document, dict) else _declaring(_from_table(path), path)


def written_codebook(document: dict[str, Any], path: Path) -> Codebook:
    """As a run stores it, as a plain object, or as such an object under `codes` beside `rules` and a `layout`."""
    if isinstance(document.get("codebook"), dict):  # a line of codebooks.jsonl
        document = document["codebook"]
    if not document or not document.keys() <= Codebook.model_fields.keys():
        return _declaring(_from_object(document, path), path)
    codes = document.get("codes", [])
    if isinstance(codes, dict):
        codes = _from_object(codes, path, defaults="layout" in document)
    return Codebook.checked(document | {"codes": codes}, path)


def _declaring(codes: list[Code], path: Path) -> Codebook:
    if not codes:
        raise InputError(f"{path} declares no codes; {_FORMS}.")
    return Codebook(codes=tuple(codes))


def _code(code: Any, meaning: Any, field: Any = None) -> Code:
    """A meaning written as `field: value` is filed under that field."""
    if field is None and len(named := parse_item(str(meaning))) == 1:
        ((field, meaning),) = named.items()
    return Code(code=str(code), meaning=str(meaning), field=field and str(field))


def _from_object(document: dict[str, Any], path: Path, *, defaults: bool = False) -> list[Code]:
    """With `defaults`, an empty code is kept."""
    if all(isinstance(entry, str) for entry in document.values()):
        return [_code(code, meaning) for code, meaning in document.items() if code]
    if all(isinstance(entry, dict) for entry in document.values()):
        listed = ((code, value, field) for field, codes in document.items() for value, code in codes.items())
        return [_code(code, value, field) for code, value, field in listed if code or (defaults and code == "")]
    raise InputError(f"Cannot read {path} as a codebook; {_FORMS}.")


def _from_table(path: Path) -> list[Code]:
    table = read_table(path)
    names = {folded(name): name for name in table.columns}
    code, meaning = table.column("code"), table.column(names.get("value", "meaning"))
    return [
        _code(row[code], row.get(meaning, ""), row.get(names.get("field", ""))) for row in table.rows if code in row
    ]
