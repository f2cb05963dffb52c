"""The base of all stored records."""

from typing import Any, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, ValidationError

from refgame.core.errors import InputError

VERSION = "0.2.0"
FORMAT_VERSION = 2
"""Of a run folder."""

Item: TypeAlias = dict[str, str]
"""Field name to value. Values are text, exactly as the source wrote them; an empty field is left out."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def checked(cls, data: Any, source: object) -> Self:
        """Validate what a user wrote. `source` names the file or command in the error."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{source}: {cls._first_problem(error)}.") from None

    @classmethod
    def _first_problem(cls, error: ValidationError) -> str:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            return f"`{name}` is not a setting; the settings are {', '.join(cls.model_fields)}"
        if problem["type"] == "missing":
            return f"`{name}` is missing; add it"
        reason = problem["msg"].removeprefix("Value error, ")
        reason = reason[0].lower() + reason[1:]
        return f"`{name}` cannot be {problem['input']!r:.60}: {reason}" if name else reason
