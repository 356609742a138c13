"""What a run made of its files."""

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Account:
    """Filled in as a run goes."""

    rows: int = 0
    errors: list[dict[str, str]] = field(default_factory=list)  # source and error
    repeats: list[dict[str, str]] = field(default_factory=list)  # source and the one that it repeats
    warnings: list[str] = field(default_factory=list)

    def notices(self) -> Iterator[str]:
        yield from (f"Skipped {each['source']}: {each['error']}" for each in self.errors)
        yield from (f"Counted once: {each['source']} repeats {each['repeats']}" for each in self.repeats)
        yield from self.warnings
