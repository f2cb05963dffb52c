"""What a run tells its watcher."""


class Progress:
    """Ignores everything. A display overrides what it shows."""

    def start(self, steps: int | None) -> None:
        pass

    def advance(self, activity: str, steps: int = 1) -> None:
        pass

    def bounds(self, lines: list[str]) -> None:
        """How each arm stands in an exam that stops by itself."""

    def retry(self, reason: str, seconds: float) -> None:
        pass

    def note(self, text: str) -> None:
        pass

    def stop(self) -> None:
        pass
