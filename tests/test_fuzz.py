import fuzz
import pytest


@pytest.mark.parametrize("parser", [fuzz.roi, fuzz.stamps, fuzz.aircraft])
def test_the_fuzzers_seeds_are_accepted(parser):
    """From seeds that are refused, a fuzzer would try little but the refusals."""
    for seed in fuzz.seeds(parser):
        parser(seed)
