"""What `compare` and `resume` return."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from refgame.api.frames import frame
from refgame.core.results.summary import Summary
from refgame.core.trials import TRIAL
from refgame.reporting.blocks import Block, Heading, Line
from refgame.reporting.comparison import changes, comparison
from refgame.reporting.exports import flattened
from refgame.reporting.terminal import show
from refgame.scoring.requirements import Checked
from refgame.store.folder import REPORT, RunFolder
from refgame.store.loaded import players

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Comparison:
    folder: Path
    summary: Summary
    requirements: list[Checked]

    @property
    def passed(self) -> bool:
        """Whether every `require` holds, and no arm has got worse `against` an earlier run."""
        changes = (arm.against for arm in self.summary.arms.values() if arm.against)
        return all(checked.passed for checked in self.requirements) and all(change.passed for change in changes)

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints: `summary.json`, the run's folder, and any requirements."""
        checked = {"requirements": [dict(one) for one in self.requirements]} if self.requirements else {}
        return {"folder": str(self.folder), **self.summary.model_dump(mode="json"), **checked}

    @property
    def arms(self) -> "DataFrame":
        """A row an arm. Columns are named as the summary's paths, such as `accuracy.low`."""
        arms = self.summary.arms.items()
        return frame([{"arm": name, **self._models, **flattened(arm.model_dump())} for name, arm in arms]).set_index(
            "arm"
        )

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
        config = RunFolder(self.folder).config()
        return frame([TRIAL.dump_python(trial) | players(config, trial) for trial in trials])

    @property
    def codebooks(self) -> "DataFrame":
        """A row for each code in each version of each codebook."""
        versions = sorted(RunFolder(self.folder).codebooks(), key=lambda book: (book.arm, book.pair, book.version))
        about = {"arm", "pair", "version", "status"}
        return frame([v.model_dump(include=about) | code.model_dump() for v in versions for code in v.codebook.codes])

    @property
    def notebooks(self) -> "DataFrame":
        """A row for each agent's private notebook after each round."""
        kept = sorted(RunFolder(self.folder).notebooks(), key=lambda notebook: notebook.key)
        return frame([notebook.model_dump() for notebook in kept])

    @property
    def generations(self) -> "DataFrame":
        """A row for each generation of each learned arm."""
        arms = self.summary.arms.items()
        return frame(
            [{"arm": n, **self._models, **flattened(g.model_dump())} for n, a in arms for g in a.generations or ()]
        )

    @property
    def _models(self) -> dict[str, str]:
        return {"sender": self.summary.sender, "receiver": self.summary.receiver}

    def show(self) -> None:
        """Prints what the command line prints."""
        ending: list[Block] = [Heading("Verdict (in full at the top)"), self.summary.verdict.headline]
        ending += changes(self.summary)
        for one in self.requirements:
            found = f"{one.requirement}: {'holds' if one.passed else 'FAILS'}, as it is {json.dumps(one.value)}"
            ending.append(Line(found, "good" if one.passed else "bad"))
        show([*comparison(self.summary), *ending], run_folder=self.folder, report=self.report)

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {arm.accuracy.value:.0%}" for name, arm in self.summary.arms.items())
        return f"<Comparison{' (mock)' * self.summary.mock} in {self.folder}: {scores}>"
