"""What the commands and the pipeline's stages print."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from cloudhabit.core.garbage import collect_seldom
from cloudhabit.errors import InputError


def say(message: str) -> None:
    """Print to stderr. Control characters, as a file's name may hold, are shown and not obeyed."""
    shown = "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in message)
    print(shown, file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def progress[Item](items: Sequence[Item], description: str = "Files") -> Iterable[Item]:
    """A progress bar, on a terminal only."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, console=Console(stderr=True), transient=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Run a command or stage: show the log, and end a fault that the user can mend with its message."""
    collect_seldom()
    log = logging.getLogger("cloudhabit")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        yield
    except (InputError, OSError) as fault:
        say(f"Error: {fault}")
        sys.exit(1)
