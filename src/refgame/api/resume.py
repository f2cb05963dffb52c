"""`refgame resume`."""

from pathlib import Path
from typing import Any

from refgame.api.compare import Comparison
from refgame.api.train import Training
from refgame.core.results.training import TrainingSummary
from refgame.runner.options import File
from refgame.runner.runs import resume_run


def resume(folder: File, **options: Any) -> Comparison | Training:
    """Finish a stopped run, grow one to `trials` and `pairs` in all, or add probes. Only the new calls are made."""
    result = resume_run(path := Path(folder).expanduser(), options)
    return (
        Training(path, result)
        if isinstance(result, TrainingSummary)
        else Comparison(*result, bool(options.get("verbose")))
    )
