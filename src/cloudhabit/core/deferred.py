"""Naming a function without importing it, so that a record can point to training code at no cost."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Deferred:
    address: str  # module:name

    @property
    def target(self) -> Any:
        return resolve_name(self.address)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.target(*arguments, **options)
