import numpy as np

from cloudhabit.particles.probes.cpi.habits import HABITS
from cloudhabit.particles.probes.cpi.probe import CPI
from cloudhabit.particles.probes.cpi.rules import habit_by_rules
from cloudhabit.particles.probes.cpi.simulation.sets import simulate_set


def test_a_larger_set_begins_with_the_smaller_one():
    small, large, other = (simulate_set(HABITS, count, 1, seed) for count, seed in ((1, 0), (2, 0), (1, 1)))
    shared = large.take(large.rows["id"].isin(small.rows["id"]))
    assert shared.describe() == small.describe()
    assert not np.array_equal(small.images[0], other.images[0])


def test_habits_have_the_geometry_that_defines_them():
    dataset = simulate_set(HABITS, 15, 0, 0)
    measures = [CPI.measure(image) for image in dataset.images]

    def typical(habit, name):
        return np.median(
            [
                each[name]
                for each, label in zip(measures, dataset.rows["label"], strict=True)
                if label == habit and each
            ]
        )

    assert typical("sphere", "area_ratio") > 0.85
    assert typical("column", "aspect_ratio") < 0.55
    assert (
        typical("bullet_rosette", "solidity")
        < typical("budding_rosette", "solidity")
        < typical("plate", "solidity")
    )
    assert typical("aggregate", "d_max_um") > 1.5 * typical("compact_irregular", "d_max_um")
    assert np.mean([habit_by_rules(each) for each in measures] == dataset.rows["label"]) > 0.4
