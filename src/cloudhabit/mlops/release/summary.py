"""The gate's verdicts as Markdown, for a pull request."""

from collections.abc import Iterable, Mapping, Sequence

from cloudhabit.ml.metrics import Scores
from cloudhabit.mlops.release.gate import GateResult


def summarise(results: Mapping[str, GateResult]) -> str:
    return "\n\n".join(part for result in results.values() for part in _section(result)) + "\n"


def _section(result: GateResult) -> Iterable[str]:
    verdict = result.verdict
    yield f"### {_code(result.candidate)}: {'refused' if verdict.objections else 'passed'}"
    yield from (f"- {_code(objection)}" for objection in verdict.objections)
    if verdict.scores is None:
        return
    sides = {"candidate": (verdict.macro_f1, verdict.scores)}
    if verdict.champion_scores:
        sides[f"champion (version {result.against})"] = (
            verdict.champion_macro_f1,
            verdict.champion_scores,
        )
    yield f"On the gate split: {verdict.count:,} {verdict.data} pictures." + (
        "" if result.against else " There is no champion yet."
    )
    rows = [["macro F1", *(f"{f1:.3f}" for f1, _ in sides.values())]]
    rows += [["accuracy", *(f"{scores['accuracy']:.3f}" for _, scores in sides.values())]]
    rows += [
        [
            f"recall of {_code(name)}",
            *(f"{scores['classes'][name]['recall']:.3f}" for _, scores in sides.values()),
        ]
        for name in verdict.scores["classes"]
    ]
    yield _table(["", *sides], rows)
    yield f"Confusion, as {' / '.join(sides)}. Rows are labels, and columns answers."
    yield _confusions([scores for _, scores in sides.values()], verdict.classes)


def _confusions(sides: list[Scores], classes: Sequence[str]) -> str:
    rows = []
    for at, name in enumerate(classes):
        cells = zip(*(scores["confusion"][at] for scores in sides), strict=True)
        rows.append(
            [f"{at + 1} {_code(name)}", *(" / ".join(map(str, each)) if any(each) else "" for each in cells)]
        )
    return _table(["", *(str(at + 1) for at in range(len(classes)))], rows)


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def _code(text: str) -> str:
    """Class names are the user's own, and must not become markup or mentions."""
    return "`" + " ".join(text.replace("`", "'").replace("|", "/").split()) + "`"
