import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from particle_tables import made_up

from cloudhabit.errors import InputError
from cloudhabit.particles.aircraft.flight import FlightContext
from cloudhabit.particles.aircraft.join import STATE_COLUMNS, TOLERANCE_S, UNCOVERED, check_clock, read_state
from cloudhabit.particles.columns import EXTRACTED

MIDNIGHT = np.datetime64("2011-05-23", "ms")


def flight(seconds, heading="Pres Alt [m]", value=None):
    return f"Time,{heading}\n" + "".join(f"{second},{value or second % 9000}\n" for second in seconds)


def altitudes(state, seconds, tolerance_s=TOLERANCE_S):
    times = MIDNIGHT + np.rint(np.array(seconds) * 1000).astype("timedelta64[ms]")
    return state.at(times, tolerance_s)["pressure_altitude_m"]


def test_a_gap_stays_empty_whatever_the_tolerance(state_of):
    state = state_of(flight([10, 11, 12, 13, 30, 31]))
    joined = altitudes(state, [31.4, 10.4, 10.6, 13.5, 15, 28, 9, 33], tolerance_s=600)
    np.testing.assert_array_equal(joined, [31, 10, 11, 13, *[np.nan] * 4])


def test_the_tolerance_limits_a_coarse_file(state_of):
    state = state_of(flight([60, 120, 180]))
    np.testing.assert_array_equal(altitudes(state, [65, 66]), [60, np.nan])
    np.testing.assert_array_equal(altitudes(state, [65, 91], tolerance_s=30), [60, 120])


@given(st.sets(st.integers(10, 30)), st.lists(st.integers(0, 40_000)))
def test_each_time_gets_its_nearest_sample(state_of, extra, times_ms):
    samples = np.array(sorted({*range(100, 130), *extra}))
    seconds = np.array(times_ms) / 1000
    nearest = [min(samples[::-1], key=lambda sample: abs(sample - second)) for second in seconds]
    expected = np.where(np.abs(nearest - seconds) <= 0.75, nearest, np.nan)
    np.testing.assert_array_equal(altitudes(state_of(flight(samples)), seconds), expected)


def test_every_column_is_there_and_unknown_times_are_empty(state_of):
    state = state_of(flight([0]))
    joined = state.at(np.array(["NaT", MIDNIGHT], "datetime64[ms]"), TOLERANCE_S)
    assert state.columns == STATE_COLUMNS
    assert list(joined) == [column.name for column in STATE_COLUMNS]
    np.testing.assert_array_equal(joined["pressure_altitude_m"], [np.nan, 0])
    assert state.origins["latitude_deg"] == []


def test_overlapping_files_combine_and_the_first_wins(state_of, air):
    state = state_of(
        flight([1, 2]), flight([2, 3], value=50), flight([2], "LWC [g/m^3]", 0.5), variables=["lwc"]
    )
    assert air(state, MIDNIGHT + np.timedelta64(2, "s")) == {"pressure_altitude_m": 2, "LWC": 0.5}
    assert air(state, MIDNIGHT + np.timedelta64(3, "s")) == {"pressure_altitude_m": 50}
    assert state.columns[-1].unit == "g m-3"


def test_a_chosen_variable_is_one_column_however_files_spell_it(state_of, air):
    state = state_of(flight([1], "RH [%]"), flight([9], "rh (percent)"), variables=["RH", "rh"])
    assert len(state.columns) == len(STATE_COLUMNS) + 1
    assert air(state, MIDNIGHT + np.timedelta64(9, "s")) == {"RH": 9}


@pytest.mark.parametrize(
    ("name", "column"), [("Width", "aircraft_Width"), ("2-DC conc", "aircraft_2_DC_conc")]
)
def test_a_chosen_name_is_made_fit_for_the_table(state_of, name, column):
    assert state_of(flight([1], name), variables=[name]).columns[-1].name == column


def test_refusals(state_of, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'King_LWC'"):
        state_of(flight([1], "King_LWC"), variables=["King_LCW"])
    with pytest.raises(InputError, match="one unit in"):
        state_of(flight([1], "Dew [C]"), flight([9], "Dew [K]"), variables=["Dew"])
    with pytest.raises(InputError, match="the aircraft that carried the probe"):
        state_of(flight([1, 2]), flight([1, 2], value=20_000))
    with pytest.raises(InputError, match=r"lost\.ict: No such file"):
        read_state([tmp_path / "lost.ict"])
    with pytest.raises(InputError, match="holds no ICARTT"):
        read_state([tmp_path])


def test_a_folder_of_flights(tmp_path, air):
    for day in (23, 30):
        (tmp_path / f"2011_05_{day}.csv").write_text(flight([1], value=day))
    (tmp_path / "README.txt").write_text("Two flights")
    assert air(read_state([tmp_path]), "2011-05-30T00:00:01") == {"pressure_altitude_m": 30}


@pytest.fixture(scope="module")
def warning(state_of):
    """For a flight from 12:00 to 15:00 UTC, and particles at these hours of the probe's clock."""
    state = state_of(flight(range(12 * 3600, 15 * 3600, 10)))

    def warning(hours, utc_offset, tolerance_s=TOLERANCE_S):
        seconds = MIDNIGHT.astype("datetime64[s]") + np.rint(np.array(hours) * 3600 + 3).astype("m8[s]")
        return check_clock(state, seconds, np.full(len(hours), 10), utc_offset, tolerance_s)

    return warning


@pytest.mark.parametrize(
    ("hours", "utc_offset"), [([12.1, 14.9], None), ([9.9, 7.1], -5), ([13.5], 0), ([19], 5.5)]
)
def test_a_clock_that_fits_passes(warning, hours, utc_offset):
    assert warning(hours, utc_offset) is None


@pytest.mark.parametrize(
    ("hours", "utc_offset", "parts"),
    [
        ([7.1, 9.9], None, ["0 of 20", "--utc-offset -5 would match 20"]),
        ([7.1, 9.9], 5, ["UTC+5", "--utc-offset -5 would"]),
        ([8.5], None, ["--utc-offset -6, -5 or -4 would"]),
        ([11.1, *[13.9] * 20], None, ["200 of 210", "wrong air", "--utc-offset -1 would match 210"]),
        ([13.5], None, ["10 of 10", "wrong air", "--utc-offset -1, 0 or 1"]),
        ([12.1, 14.9, 100], 0, ["20 of 30", "every flight", "from 2011-05-23 12:00 to 2011-05-23 14:59 UTC"]),
        ([100], None, [UNCOVERED]),
        ([], None, ["No particle has a time"]),
    ],
)
def test_a_doubtful_clock_is_explained(warning, hours, utc_offset, parts):
    message = warning(hours, utc_offset)
    assert [part for part in parts if part not in message] == []


def test_too_tight_a_tolerance_is_named(warning):
    assert "tolerance of 1 s" in warning([12.1, 14.9], 0, tolerance_s=1)


@pytest.fixture(scope="module")
def real_state(real_data):
    return read_state([real_data / "aircraft"], ["King_LWC_ad"])


@pytest.mark.parametrize(
    ("time", "temperature_c", "altitude_m"),
    [
        ("2011-05-23T21:43:23", -20.819, 6517.8),
        ("2011-05-30T20:19:08", -28.95, 7885.8),
        ("2011-06-01T20:43:04", -39.976, 9469.1),
        ("2011-05-24T00:42:10", 23.624, 386.58),
        ("2011-06-01T16:20:30.200", 29.46, 238.618),
        ("2020-02-05T18:30:43", 7.39, -26.707),
        ("2022-01-28T16:12:24", 5.2, -34.442),
    ],
)
def test_real_files(real_state, air, time, temperature_c, altitude_m):
    joined = air(real_state, time)
    assert (joined["air_temperature_c"], joined["pressure_altitude_m"]) == (temperature_c, altitude_m)


def test_real_files_all_read_and_show_the_mc3e_offset(real_state):
    assert len(real_state.origins["air_temperature_c"]) == 6
    assert real_state.columns[-1].unit == "g m-3"
    sheets = np.array(["2011-05-23T16:43:23", "2011-05-30T15:19:08", "2011-06-01T15:43:04"], "datetime64[s]")
    assert "--utc-offset -5 would" in check_clock(real_state, sheets, np.ones(3, int), None, TOLERANCE_S)


def test_campaigns_without_aircraft_files_make_one_short_notice(demo_data):
    rows = made_up(3, state=(), zone=None, campaign=list("ABB"))
    flight, notices = FlightContext(0, state=read_state([demo_data / "aircraft"])), []
    list(flight.place([rows], flight.schema(EXTRACTED), notices))
    assert [notice.partition(";")[0] for notice in notices] == [
        "No aircraft file covers A (2011-05-23), B (2011-05-23)"
    ]
