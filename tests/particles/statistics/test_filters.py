import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from particle_tables import START, census_of, made_up

import cloudhabit
from cloudhabit.errors import InputError
from cloudhabit.particles.statistics.legs import WINDOW_S

TABLE = made_up(
    4,
    x=[0, 1, 2, 3],
    habit=["plate", "column", "plate", "rimed"],
    d_max_um=[50, 100, 200, None],
    air_temperature_c=[-5, -15, None, -20],
    flag=[None, "cut_off;shattered", "shattered", None],
    small_frame=[True, False, False, False],
).rename_columns({"pressure_altitude_m": "P alt (m)"})


def passing(table=TABLE, **selection):
    census, _ = census_of(table, **selection)
    return census.frames(["x"])["x"].tolist()


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("d_max_um >= 100 and air_temperature_c < -10", [1]),
        (" d_max_um ≥ 100 AND air_temperature_c<−10\n", [1]),
        ("d_max_um > 100 | air_temperature_c < -18", [2, 3]),
        ("50 < d_max_um <= 2e2 && x / 2 = 0.5", [1]),
        ("not d_max_um > 60", [0]),
        ("d_max_um != 100", [0, 2]),
        ("habit == plate", [0, 2]),
        ("habit = \u201cplate\u201d", [0, 2]),
        ("habit not in ('plate', rimed)", [1]),
        ("'shattered' in flag", [1, 2]),
        ("cut_off not in flag and not small_frame", [2, 3]),
        ("air_temperature_c is null or flag is not None and x < 2", [1, 2]),
        ("time >= '2011-05-23T16:43:25-05:00'", [2, 3]),
        ("`P alt (m)` > 0 and source != 'a = b AND c'", [0, 1, 2, 3]),
    ],
)
def test_a_condition_as_people_type_it(where, rows):
    assert passing(where=where) == rows


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("dmax_um > 100", "Did you mean 'd_max_um'"),
        ("habit != 'sphre'", "Did you mean 'sphere'"),
        ("d_max_um > 100 um", "Numbers have no units"),
        ("d_max_um > 100,5", "not understood"),
        ("d_max_um", "is no condition"),
        ("habit > 3", "mixes text"),
        ("flag == 'shattered'", "several flags"),
        ("habit.upper() == 'PLATE'", "not understood"),
        ("open('x', 'w')", "no column 'open'"),
        ("d_max_um > 9 ** 9 ** 9 ** 9", "no rows that pass"),
        ("-" * 900 + "x > 0", "too many parts|cannot be read"),
    ],
)
def test_a_wrong_condition_names_its_cause(where, cause):
    with pytest.raises(InputError, match=cause):
        passing(where=where)


WORDS = "x habit time flag plate 'a' 1 -2.5 None ( ) [ ] , < == in is not and or + / ** . `"


@given(
    st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=3),
    st.sampled_from(["x <", "flag in", "time =="]),
)
def test_any_condition_gives_rows_or_a_message(words, start):
    try:
        assert set(passing(where=" ".join([start, *words]))) <= {0, 1, 2, 3}
    except InputError as fault:
        assert str(fault).strip()  # noqa: PT017


@pytest.mark.parametrize(
    ("period", "rows"),
    [
        ({"start": "2011-05-23 21:43:24.094", "end": "2011-05-23T21:43:26.094Z"}, [1, 2]),
        ({"start": "21:43:25"}, [2, 3]),
        ({"end": "2011-05-23"}, [0, 1, 2, 3]),
    ],
)
def test_a_period_holds_its_start_but_not_its_end(period, rows):
    assert passing(**period) == rows


def test_an_ambiguous_time_is_refused():
    with pytest.raises(InputError, match="more than one day"):
        passing(made_up(2, time=START + np.array([0, 1], "timedelta64[D]")), start="21:00")
    with pytest.raises(InputError, match="probe's clock"):
        passing(made_up(zone=None), start="2011-05-23T21:00Z")
    with pytest.raises(InputError, match="is no time"):
        passing(start="05/06/2011")


def flight():
    """Ten minutes level with a minute of clear air, a climb of five, ten level, a pause, and two more."""
    seconds = np.r_[0:200, 260:1500, 2400:2520]
    altitude = np.interp(seconds, [600, 900], [3000, 4500]) + np.random.default_rng(0).normal(
        0, 8, len(seconds)
    )
    time = np.datetime64("2015-12-05T23:50") + seconds.astype("timedelta64[s]").astype("timedelta64[ms]")
    return made_up(len(seconds), x=seconds, time=time, pressure_altitude_m=altitude)


def test_legs_are_split_where_the_aircraft_climbs_or_the_frames_pause():
    legs = cloudhabit.legs(flight().to_pandas())
    assert legs["kind"].tolist() == ["level", "climb", "level", "level"]
    starts = (legs["start"] - legs["start"][0]).dt.total_seconds()
    # A level leg holds nothing of the climb, and gives up half a window to it at most.
    assert (0 <= 600 - starts[1] <= WINDOW_S / 2, 0 <= starts[2] - 900 <= WINDOW_S / 2, starts[3]) == (
        True,
        True,
        2400,
    )
    assert legs["altitude_m"].tolist() == pytest.approx([3000, 3750, 4500, 4500], abs=30)
    assert [f"{time:%T}" for time in (legs["in_cloud"][0][0][1], legs["in_cloud"][0][1][0])] == [
        "23:53:20",
        "23:54:20",
    ]
    assert legs["frames"].sum() == len(flight())


def test_a_leg_keeps_its_number_under_any_filter():
    assert passing(flight(), leg=4, where="x > 1000") == list(range(2400, 2520))
    with pytest.raises(InputError, match="legs 1 to 4"):
        passing(flight(), leg=5)
    with pytest.raises(InputError, match="name one too: A, B"):
        passing(made_up(2, campaign=["A", "B"]), leg=1)
