"""Faults that the user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(Exception):
    """A file, setting or model is unusable. The message names the cause and the remedy."""


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that points from a misspelt word to the right one."""
    choices = sorted(known)
    if close := get_close_matches(word, choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Use one of: {', '.join(choices)}."


def require(module: str, extra: str) -> None:
    """Stop with the line that installs `extra` if `module` is missing."""
    if find_spec(module) is None:
        raise InputError(f"This needs {module}. In cloudhabit's folder, run: pip install '.[{extra}]'")
