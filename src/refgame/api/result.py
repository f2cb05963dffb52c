"""What `compare` and `resume` return."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from refgame.api.frames import frame
from refgame.records.summary import Summary
from refgame.report.comparison import comparison
from refgame.report.terminal import show
from refgame.transcript.folder import RunFolder

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Comparison:
    folder: Path
    summary: Summary

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints: `summary.json`, and the run's folder."""
        return {"folder": str(self.folder), **self.summary.model_dump(mode="json")}

    @property
    def arms(self) -> "DataFrame":
        """A row an arm. Columns are named as the summary's paths, such as `accuracy.low`."""
        rows = [
            {
                "arm": name,
                **self._models,
                **arm.model_dump(exclude={"samples": True, "learning": {"rounds", "codebooks"}}),
            }
            for name, arm in self.summary.arms.items()
        ]
        return frame([{k: v for k, v in row.items() if v is not None} for row in rows], flatten=True).set_index("arm")

    @property
    def rounds(self) -> "DataFrame":
        """A row for each practice round of each learned arm."""
        learned = {name: arm.learning for name, arm in self.summary.arms.items() if arm.learning}
        return frame(
            [{"arm": name, **self._models, **r.model_dump()} for name in learned for r in learned[name].rounds]
        )

    @property
    def trials(self) -> "DataFrame":
        """A row a trial, in practice and in the exam."""
        trials = sorted(RunFolder(self.folder).trials(), key=lambda trial: trial.key)
        return frame([trial.model_dump() | self._models for trial in trials])

    @property
    def codebooks(self) -> "DataFrame":
        """A row for each code in each version of each codebook."""
        versions = sorted(RunFolder(self.folder).codebooks(), key=lambda book: (book.arm, book.pair, book.version))
        about = {"arm", "pair", "version", "status"}
        return frame([v.model_dump(include=about) | code.model_dump() for v in versions for code in v.codebook.codes])

    @property
    def _models(self) -> dict[str, str]:
        return {"sender": self.summary.sender, "receiver": self.summary.receiver}

    def show(self) -> None:
        """Prints what the command line prints."""
        show(comparison(self.summary), self.folder)

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {arm.accuracy.value:.0%}" for name, arm in self.summary.arms.items())
        return f"<Comparison{' (mock)' * self.summary.mock} in {self.folder}: {scores}>"
