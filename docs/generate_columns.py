"""Rewrite the tables in docs/table.md from the code's own: python docs/generate_columns.py"""

import re
from collections.abc import Iterable
from pathlib import Path

from cloudhabit.particles import columns
from cloudhabit.particles.aircraft.join import STATE_COLUMNS

PAGE = Path(__file__).with_name("table.md")


def listing(chosen: Iterable[columns.Column]) -> str:
    rows = (
        f"| `{each.name}` | {'' if each.unit == '1' else each.unit} | {each.meaning} |\n" for each in chosen
    )
    return "| column | unit | meaning |\n|---|---|---|\n" + "".join(rows)


def refreshed(page: str) -> str:
    """The page with the table under each `<!-- name -->` made anew."""
    flags = "".join(f"| `{name}` | {meaning} |\n" for name, meaning in columns.FLAGS.items())
    tables = {
        "frame": listing(columns.FRAME),
        "measures": listing(columns.MEASURES),
        "mass": listing([columns.MASS]),
        "habit": listing([*columns.habit_columns(["<habit>"]), columns.FLAG]).replace(
            "of <habit>", "of each"
        ),
        "flags": "| flag | meaning |\n|---|---|\n" + flags,
        "state": listing(STATE_COLUMNS),
    }
    return re.sub(r"(<!-- (\w+) -->\n)(\|.*\n)*", lambda mark: mark[1] + tables[mark[2]], page)


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
