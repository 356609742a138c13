"""Running the checkpoints in a workspace's `gx/`, and telling which rows failed."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from cloudhabit.core.pages.page import write_page
from cloudhabit.errors import InputError

ROWS_IN_MESSAGE = 5
ROWS_ON_PAGE = 200  # the checkpoints ask for as many


@dataclass(frozen=True)
class Finding:
    claim: str
    holds: bool
    count: int = 0  # of rows that break it
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Checkpoints:
    root: Path  # holds gx/

    def run(self, name: str, table: pd.DataFrame, names: pd.Series, **parameters: Any) -> list[Finding]:
        """`names` describes the table's rows. `parameters` fill in the suite's `$PARAMETER`s."""
        logging.getLogger("great_expectations").setLevel(logging.CRITICAL)  # its errors are tracebacks
        suite = self.root / "gx/expectations" / f"{name}.json"
        if not suite.is_file():
            raise InputError(f"There is no {suite}; restore it from git")
        try:
            _check_expectations(suite)
            checkpoint = gx.get_context(mode="file", project_root_dir=self.root).checkpoints.get(name)
            outcome = checkpoint.run({"dataframe": table.reset_index(drop=True)}, parameters)
        except (GreatExpectationsError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"Great Expectations cannot run {suite}: {error}") from None
        results = [result for validation in outcome.run_results.values() for result in validation.results]
        return [_finding(result, names, parameters) for result in results]


def _check_expectations(suite: Path) -> None:
    """When it loads a suite, Great Expectations leaves out those that it cannot build, and passes."""
    for each in json.loads(suite.read_bytes())["expectations"]:
        ExpectationConfiguration(**each).to_domain_obj()


def _finding(result: Any, names: pd.Series, parameters: dict[str, Any]) -> Finding:
    claim, details = _claim(result.expectation_config, parameters), result.result
    if result.success:
        return Finding(claim, True)
    if "partial_unexpected_index_list" not in details:
        seen = details.get("details", {}).get("mismatched", details.get("observed_value"))
        return Finding(claim, False, examples=(_fault(result) if seen is None else f"found {seen}",))
    places = zip(details["partial_unexpected_index_list"], details["partial_unexpected_list"], strict=True)
    examples = tuple(f"{names.iloc[at]}: {value}" for at, value in places)
    return Finding(claim, False, details["unexpected_count"], examples)


def _claim(expectation: Any, parameters: dict[str, Any]) -> str:
    """Its description, in which <name> stands for a parameter's value, or else its type and arguments."""
    arguments = ", ".join(f"{key}={value}" for key, value in expectation.kwargs.items() if key != "batch_id")
    claim = expectation.description or f"{expectation.type}({arguments})"
    return re.sub(r"<(\w+)>", lambda name: str(parameters.get(name[1], name[0])), claim)


def _fault(result: Any) -> str:
    """An expectation that could not run, as on a missing column, fails with its cause tucked away."""
    causes = [result.exception_info, *result.exception_info.values()]
    messages = (
        each["exception_message"] for each in causes if hasattr(each, "get") and each.get("exception_message")
    )
    return next(messages, "it does not hold")


def merge(findings: Sequence[Finding]) -> list[Finding]:
    """One finding for each claim, from those on several runs of rows."""
    merged: dict[str, Finding] = {}
    for new in findings:
        old = merged.get(new.claim, Finding(new.claim, True))
        examples = tuple(dict.fromkeys(old.examples + new.examples))[:ROWS_ON_PAGE]
        merged[new.claim] = Finding(new.claim, old.holds and new.holds, old.count + new.count, examples)
    return sorted(merged.values(), key=lambda finding: finding.claim)


def conclude(title: str, findings: Sequence[Finding], path: Path, summaries: Sequence[pd.DataFrame]) -> None:
    """Write the page, and stop if anything failed."""
    findings = merge(findings)
    failed = [finding for finding in findings if not finding.holds]
    write_page(
        path,
        "mlops/validation/check.html",
        title=title,
        findings=findings,
        failed=failed,
        summaries=summaries,
    )
    if failed:
        lines = [f"{title} failed; see {path}"]
        for finding in failed:
            lines.append(
                f"  Expected: {finding.claim}" + (f" ({finding.count:,} rows fail)" if finding.count else "")
            )
            lines += (f"    {example}" for example in finding.examples[:ROWS_IN_MESSAGE])
        raise InputError("\n".join(lines))
