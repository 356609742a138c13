"""Rank the networks, and draw their curves and mistakes."""

import json

from cloudhabit.files import write_json
from cloudhabit.learning.datasets import load_dataset
from cloudhabit.ops import layout
from cloudhabit.ops.params import read_params
from cloudhabit.reports.comparison import Comparison, write_comparison
from cloudhabit.terminal import plain_errors, say


def main() -> None:
    params = read_params()
    runs, baselines = layout.run_folders(params.networks), json.loads(layout.BASELINES.read_bytes())
    comparison = Comparison(
        runs, params.networks, baselines, params.release.network, params.chosen.smoke_test
    )
    write_comparison(comparison, load_dataset(layout.LABELLED).for_scoring("validation"), layout.COMPARISON)
    write_json(layout.METRICS, comparison.metrics())
    say(f"{comparison.table().round(3).to_string(index=False)}\n{comparison.conclusion}")


if __name__ == "__main__":
    with plain_errors():
        main()
