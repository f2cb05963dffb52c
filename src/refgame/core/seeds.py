"""Random streams named by what they are for, so that no draw depends on the order of work."""

import random


def stream(seed: int, *labels: str | int) -> random.Random:
    return random.Random(repr((seed, *labels)))


def derived_seed(seed: int, *labels: str | int) -> int:
    """A seed that fits the signed 32 bits that some servers allow."""
    return stream(seed, *labels).getrandbits(31)
