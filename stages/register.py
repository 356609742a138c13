"""Log the runs, register both bundles, and fetch the champion that is to classify."""

import json

from cloudhabit.ops import layout
from cloudhabit.ops.history import log_pipeline
from cloudhabit.ops.params import read_params
from cloudhabit.ops.registry import open_registry
from cloudhabit.ops.release import fetch_champion, release
from cloudhabit.terminal import plain_errors


def main() -> None:
    params, registry = read_params(), open_registry(create=True)
    runs, hearings = log_pipeline(registry.store, params), json.loads(layout.VERDICTS.read_bytes())
    release(registry, layout.BUNDLES / "network", runs[params.release.network], hearings["network"])
    release(registry, layout.BUNDLES / "fast", runs["student"], hearings["fast"])
    fetch_champion(registry, params.model_name(params.chosen.classify_with), layout.CHAMPION)


if __name__ == "__main__":
    with plain_errors():
        main()
