"""Eases the garbage collector for work that builds many objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collection() -> Iterator[None]:
    """For millions of objects with no cycles, which it would scan to no purpose."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def rare_collection() -> Iterator[None]:
    """For calls in flight, whose objects would otherwise live through several collections each."""
    young, *older = gc.get_threshold()
    gc.set_threshold(young and max(young, 20_000), *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)
