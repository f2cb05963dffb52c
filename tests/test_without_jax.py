"""As on an Intel Mac, for which JAX has no wheel."""

import sys

import pytest
from support import mock_run

import refgame


def test_a_comparison_goes_without_the_neural_baseline_and_training_says_why(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    result = mock_run(protocols="json", baselines="neural")
    assert list(result.summary.arms) == ["json"]
    assert "no build for Intel Macs" in (result.folder / "report.html").read_text()
    with pytest.raises(refgame.InputError, match="no build for Intel Macs"):
        refgame.train("neural")
