"""Assertions whose failures say what was found."""

import json
from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from refgame import Audit, Comparison

_FINDINGS_SHOWN = 10


def assert_holds(result: "Comparison", *requirements: str) -> None:
    """Each requirement is written as for `--require`. The run's own, and any `against`, must hold too."""
    from refgame.reporting.comparison import changes
    from refgame.runner.decision import requirements as parsed
    from refgame.store.folder import RunFolder

    __tracebackhide__ = True
    folder, document = RunFolder(result.folder), result.summary.model_dump(mode="json")
    checked = [
        one.check(document) for one in parsed(requirements, folder.config(), folder.task())
    ] + result.requirements
    worse = [line.text for line in changes(result.summary) if line.style == "bad"]
    if not (checked or any(arm.against for arm in result.summary.arms.values())):
        raise AssertionError("There is nothing to check; give a requirement such as 'arms.json.accuracy.low>=0.9'.")
    if (
        failed := [f"{one.requirement} fails, as it is {json.dumps(one.value)}" for one in checked if not one.passed]
        + worse
    ):
        raise AssertionError("\n".join([*failed, f"See {result.report}"]))


def assert_clean(audit: "Audit", *, ignore: Collection[str] = ()) -> None:
    """No finding is as severe as the audit's `fail_on`, and nothing is unread, but for the kinds to `ignore`."""
    from refgame.reporting.text import inert

    __tracebackhide__ = True
    if found := [finding for finding in audit.failing if finding.kind not in ignore]:
        lines = [inert(f"{one.file}:{one.line}: {one.kind}: {one.detail}") for one in found[:_FINDINGS_SHOWN]]
        raise AssertionError("\n".join([f"The audit has {len(found)} findings:", *lines]))
