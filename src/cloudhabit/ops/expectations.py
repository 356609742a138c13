"""Running Great Expectations, and telling which rows failed."""

import html
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from cloudhabit.errors import InputError
from cloudhabit.files import write_text
from cloudhabit.reports.page import html_table, page

ROWS_IN_MESSAGE = 5
ROWS_ON_PAGE = 200


@dataclass(frozen=True)
class Finding:
    claim: str
    holds: bool
    count: int = 0  # of rows that break it
    examples: tuple[str, ...] = ()


def check(table: pd.DataFrame, names: pd.Series, claims: dict[str, Any]) -> list[Finding]:
    """Test each claim, a Great Expectations expectation, on a table whose rows `names` describes."""
    logging.getLogger("great_expectations").setLevel(logging.ERROR)
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("workspace").add_dataframe_asset("table")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch(
        {"dataframe": table.reset_index(drop=True)}
    )
    for claim, expectation in claims.items():
        expectation.meta = {"claim": claim}
    suite = gx.ExpectationSuite("checks", list(claims.values()))
    outcome = batch.validate(
        suite, result_format={"result_format": "SUMMARY", "partial_unexpected_count": ROWS_ON_PAGE}
    )
    # Results come back in another order.
    results = {result.expectation_config.meta["claim"]: result for result in outcome.results}
    return [_finding(claim, results[claim], names) for claim in claims]


def _finding(claim: str, result: Any, names: pd.Series) -> Finding:
    if result.success:
        return Finding(claim, True)
    details = result.result
    if "unexpected_count" not in details:
        seen = details.get("details", {}).get("mismatched", details.get("observed_value", "no such column"))
        return Finding(claim, False, examples=(f"found {seen}",))
    places = zip(details["partial_unexpected_index_list"], details["partial_unexpected_list"], strict=True)
    return Finding(
        claim, False, details["unexpected_count"], tuple(f"{names.iloc[at]}: {value}" for at, value in places)
    )


def merge(findings: Sequence[Finding]) -> list[Finding]:
    """One finding for each claim, from those on several runs of rows."""
    merged: dict[str, Finding] = {}
    for new in findings:
        old = merged.get(new.claim, Finding(new.claim, True))
        examples = tuple(dict.fromkeys(old.examples + new.examples))[:ROWS_ON_PAGE]
        merged[new.claim] = Finding(new.claim, old.holds and new.holds, old.count + new.count, examples)
    return list(merged.values())


def conclude(title: str, findings: Sequence[Finding], path: Path, summary: str) -> None:
    """Write the page, whose `summary` is HTML, and stop if anything failed."""
    failed = [finding for finding in findings if not finding.holds]
    body = f"<p><strong>{len(findings) - len(failed)} of {len(findings)} expectations hold.</strong></p>"
    for finding in failed:
        body += f"<h2>Failed: {html.escape(finding.claim)}</h2>"
        body += html_table(
            pd.DataFrame({f"{finding.count:,} rows" if finding.count else "": finding.examples})
        )
    listing = pd.DataFrame(
        {"expectation": each.claim, "result": "holds" if each.holds else "FAILS"} for each in findings
    )
    write_text(path, page(title, f"{body}{summary}<h2>All expectations</h2>{html_table(listing)}"))
    if failed:
        lines = [f"{title} failed; see {path}"]
        for finding in failed:
            lines.append(
                f"  Expected: {finding.claim}" + (f" ({finding.count:,} rows fail)" if finding.count else "")
            )
            lines += (f"    {example}" for example in finding.examples[:ROWS_IN_MESSAGE])
        raise InputError("\n".join(lines))
