"""The gate's verdicts as Markdown, for a pull request."""

from collections.abc import Iterable, Mapping, Sequence

from cloudhabit.core.terminal import counted
from cloudhabit.ml.metrics import Scores
from cloudhabit.mlops.release.evidence import LEVEL
from cloudhabit.mlops.release.gate import GateResult, Verdict

# A share that changes by this factor, and by this much, is pointed out.
SHIFT_FACTOR, MIN_SHIFT = 1.5, 0.005


def summarise(results: Mapping[str, GateResult]) -> str:
    return "\n\n".join(part for result in results.values() for part in _section(result)) + "\n"


def headline(verdict: Verdict) -> str:
    how = "By cross-validation" if verdict.cross_validated else "On the gate split"
    text = f"{how}: {verdict.count:,} {verdict.data} pictures in {counted(verdict.groups, 'group')}."
    if verdict.gain and verdict.brier_gain:
        text += (
            f" Gains over the champion, with {100 * LEVEL:.0f} % intervals: "
            f"accuracy {verdict.gain.points()}, Brier score {verdict.brier_gain.points()}."
        )
    return text


def shifts(verdict: Verdict) -> list[str]:
    """The classes whose share of the unlabelled pictures the candidate changes much."""
    return [
        f"{name} goes from {100 * before:.1f} % to {100 * after:.1f} % of the unlabelled pictures"
        for name, (after, before) in verdict.shares.items()
        if max(after, before) > max(SHIFT_FACTOR * min(after, before), min(after, before) + MIN_SHIFT)
    ]


def _section(result: GateResult) -> Iterable[str]:
    verdict = result.verdict
    yield f"### {_code(result.candidate)}: {'refused' if verdict.objections else 'passed'}"
    yield from (f"- {_code(objection)}" for objection in verdict.objections)
    yield f"The champion is {_code(result.against)}." if result.against else "There is no champion yet."
    if verdict.scores is None:
        return
    sides = {"candidate": (verdict.macro_f1, verdict.scores)}
    if verdict.champion_scores:
        sides["champion"] = (verdict.champion_macro_f1, verdict.champion_scores)
    yield headline(verdict)
    yield from (f"- Note that {_code(shift)}" for shift in shifts(verdict))
    rows = [["macro F1", *("" if f1 is None else f"{f1:.3f}" for f1, _ in sides.values())]]
    rows += [["accuracy", *(f"{scores['accuracy']:.3f}" for _, scores in sides.values())]]
    rows += [
        [
            f"recall of {_code(name)}",
            *(f"{scores['classes'][name]['recall']:.3f}" for _, scores in sides.values()),
        ]
        for name in verdict.scores["classes"]
        if all(name in scores["classes"] for _, scores in sides.values())
    ]
    rows += [
        [f"unlabelled, given {_code(name)}", *(f"{100 * share:.1f} %" for share in both)]
        for name, both in verdict.shares.items()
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
