"""Conditions on a table's columns, such as `d_max_um > 100 and habit in (plate, column)`.

Python's parser gives the syntax tree. Nothing is compiled or run: each allowed node is an Arrow kernel.
"""

import ast
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cloudhabit.core.tables.columns import NUMBER, TEXT, TRUTH
from cloudhabit.errors import InputError, nearest
from cloudhabit.particles.statistics.periods import parse_time

MAX_LENGTH = 1000
EXAMPLE = "d_max_um > 100 and air_temperature_c < -10"
TYPESET = str.maketrans(
    {"−": "-", "–": "-", "≥": ">=", "≤": "<=", "≠": "!=", "\u00a0": " ", "\n": " ", "\r": " "}
    | {"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'"}
)
# Quoted text, a column in backquotes, and how other languages spell Python's operators.
TOKENS = re.compile(
    r"""("[^"]*"|'[^']*')|`([^`]*)`|&&?|\|\|?|<>|(?<![<>=!])=(?!=)|\b(?:and|or|not|in|is|true|false|null|none)\b""",
    re.IGNORECASE,
)
SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "<>": "!=", "=": "=="}
SPELLINGS |= {"true": "True", "false": "False", "null": "None", "none": "None"}
ARITHMETIC = {
    ast.Add: pc.add,
    ast.Sub: pc.subtract,
    ast.Mult: pc.multiply,
    ast.Div: pc.divide,
    ast.Pow: pc.power,
}
COMPARISONS = {
    ast.Eq: pc.equal,
    ast.NotEq: pc.not_equal,
    ast.Lt: pc.less,
    ast.LtE: pc.less_equal,
    ast.Gt: pc.greater,
    ast.GtE: pc.greater_equal,
}


@dataclass(frozen=True)
class Condition:
    tree: ast.expr
    names: Mapping[str, str]  # the column that each name in the tree stands for
    choices: Mapping[str, Collection[str]]  # all that some text columns can hold

    @property
    def columns(self) -> set[str]:
        return set(self.names.values())

    def holds(self, rows: pa.Table) -> pa.ChunkedArray:
        """Where a cell is empty it is not known to hold, and neither is its opposite."""
        return self._truth(self.tree, rows).fill_null(False)

    def _truth(self, node: ast.expr, rows: pa.Table) -> Any:
        value = self._value(node, rows)
        if isinstance(value, pa.Scalar) or value.type != TRUTH:
            raise _fault(node, f"is no condition on a column; write one such as: {EXAMPLE}")
        return value

    def _value(self, node: ast.expr, rows: pa.Table) -> Any:
        try:
            match node:
                case ast.Name(name) if name in self.names:
                    return _plain(rows[self.names[name]])
                case ast.Name(name):
                    raise _fault(node, f"is no column. {nearest(name, rows.column_names)}")
                case ast.Constant(bool() | str() as value):
                    return pa.scalar(value)
                case ast.Constant(int() | float() as value):
                    return pa.scalar(float(value))
                case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                    return pc.multiply(self._value(operand, rows), -1 if isinstance(sign, ast.USub) else 1)
                case ast.UnaryOp(ast.Not(), operand):
                    return pc.invert(self._truth(operand, rows))
                case ast.BinOp(left, operator, right) if type(operator) in ARITHMETIC:
                    return ARITHMETIC[type(operator)](self._value(left, rows), self._value(right, rows))
                case ast.BoolOp(operator, values):
                    join = pc.and_kleene if isinstance(operator, ast.And) else pc.or_kleene
                    return reduce(join, (self._truth(each, rows) for each in values))
                case ast.Compare(first, operators, rest):
                    pairs = zip([first, *rest], operators, rest, strict=False)
                    return reduce(pc.and_kleene, (self._compare(*pair, rows) for pair in pairs))
        except pa.ArrowException, OverflowError:
            raise _fault(node, "mixes text, times and numbers") from None
        raise _fault(
            node, "is not understood. Use columns, numbers, text, + - * /, comparisons, in, and, or, not"
        )

    def _compare(self, left: ast.expr, operator: ast.cmpop, right: ast.expr, rows: pa.Table) -> Any:
        match operator, right:
            case (ast.NotIn(), _) | (ast.IsNot() | ast.NotEq(), ast.Constant(None)):
                opposite = ast.In() if isinstance(operator, ast.NotIn) else ast.Is()
                return pc.invert(self._compare(left, opposite, right, rows))
            case ast.Is() | ast.Eq(), ast.Constant(None):
                return pc.is_null(self._value(left, rows))
            case ast.In(), ast.Name(name) if name in self.names:
                part = self._beside(left, right, rows).as_py()
                return pc.match_substring(self._value(right, rows), str(part)).fill_null(False)
            case ast.In(), _:
                items = getattr(right, "elts", None) or [right]
                return reduce(pc.or_kleene, (self._compare(left, ast.Eq(), each, rows) for each in items))
        if type(operator) not in COMPARISONS:
            raise _fault(left, "cannot be compared with `is`; use ==")
        if "flag" in (self._column(left), self._column(right)):
            raise InputError('A row can have several flags, so write: "shattered" in flag, or not in flag')
        return COMPARISONS[type(operator)](self._beside(left, right, rows), self._beside(right, left, rows))

    def _column(self, node: ast.expr) -> str:
        return self.names.get(node.id, "") if isinstance(node, ast.Name) else ""

    def _beside(self, node: ast.expr, other: ast.expr, rows: pa.Table) -> Any:
        """The value of `node`, as the column `other` would hold it."""
        column = self._column(other)
        word = (
            node.id if isinstance(node, ast.Name) and not self._column(node) else getattr(node, "value", None)
        )
        if column and isinstance(word, str):
            if pa.types.is_timestamp(kind := rows[column].type):
                return pa.scalar(parse_time(word, in_utc=bool(kind.tz)), pa.timestamp("ms", kind.tz))
            if column in self.choices and word not in self.choices[column]:
                raise InputError(f"No {column} is named '{word}'. {nearest(word, self.choices[column])}")
            if column in self.choices:
                return pa.scalar(word)
        return self._value(node, rows)


def parse_condition(text: str, columns: Collection[str], choices: Mapping[str, Collection[str]]) -> Condition:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The condition is longer than {MAX_LENGTH:,} characters")
    quoted: dict[str, str] = {}

    def respelt(token: re.Match) -> str:
        if token[2] is not None:
            quoted[name := f"_{len(quoted)}"] = token[2]
            return name
        return token[1] or f" {SPELLINGS.get(token[0].lower(), token[0].lower())} "

    try:
        tree = ast.parse(TOKENS.sub(respelt, text.translate(TYPESET)).strip(), mode="eval").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise InputError(
            f"The condition '{text}' cannot be read. Write it like: {EXAMPLE}. "
            "Numbers have no units, and text and times go in quotes."
        ) from None
    if sum(1 for _ in ast.walk(tree)) > MAX_LENGTH // 3:
        raise InputError("The condition has too many parts")
    words = {node.id: quoted.get(node.id, node.id) for node in ast.walk(tree) if isinstance(node, ast.Name)}
    known = {*columns, *(choice for own in choices.values() for choice in own)}
    for word in words.values():
        if word not in known:
            raise InputError(f"The table has no column '{word}'. {nearest(word, known)}")
    return Condition(tree, {name: word for name, word in words.items() if word in columns}, choices)


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers would be divided without a rest."""
    if pa.types.is_dictionary(cells.type) or pa.types.is_large_string(cells.type):
        return cells.cast(TEXT)
    return cells.cast(NUMBER) if pa.types.is_integer(cells.type) else cells


def _fault(node: ast.expr, problem: str) -> InputError:
    return InputError(f"In the condition, `{ast.unparse(node)}` {problem}")
