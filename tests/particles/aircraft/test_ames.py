from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloudhabit.errors import InputError

ICARTT = """21, 1001, V02_2016
Doe, Jo
Institute
Simulated
TEST
1, 1
2020, 02, 05, 2020, 10, 02
1
Time_Start, seconds
4
1, 0.1, 1, 1
-9999, -9999, -9999, -9999
Temp, K, Met_TotalAirTemperature_InSitu_None
T2, K, Met_StaticAirTemperature_InSitu_None
PALT_ft, ft
LWC, g m-3
0
3
ULOD_FLAG: -7777
LLOD_FLAG: -8888
Time_Start, Temp, T2, PALT_ft, LWC
86399, 260, 2531.5, 10000, 0.25
86400, 260, 2521.5, -9999, -8888
86401, 260, -7777, 20000, -7777
"""
AMES = """18 1001 {NLHEAD FFI}
Doe, Jo
Institute
Simulated
TEST
1 1
2011 6 1 2013 7 18
0
Time in UT seconds from 0 hours on the given date
3
0.1 1
1
9999 99999 99.9
Static air temperature (Rosemount) (C)
GPS altitude (km)
Water (threshold 5 [#/cm^3]) [g/m^3]
0
0
86399 -205
  6.5 0.3
0 9999 6.6 99.9
"""


@pytest.mark.parametrize("text", [ICARTT, "\ufeff" + ICARTT.replace("\n", "\r\n") + "\r\n"])
def test_icartt_scales_units_codes_and_midnight(state_of, air, text):
    state = state_of(text, variables=["LWC"])
    assert air(state, "2020-02-05T23:59:59") == {
        "air_temperature_c": -20,
        "pressure_altitude_m": 3048,
        "LWC": 0.25,
    }
    assert air(state, "2020-02-06T00:00:00") == {"air_temperature_c": -21}
    assert air(state, "2020-02-06T00:00:01") == {"pressure_altitude_m": 6096}


def test_ames_with_wrapped_lines_and_no_short_names(state_of, air):
    state = state_of(AMES, variables=[water := "Water (threshold 5 [#/cm^3])"])
    assert (state.columns[-1].name, state.columns[-1].unit) == ("Water_threshold_5_cm_3", "g m-3")
    assert state.origins["Water_threshold_5_cm_3"] == [f"2011-05-23.csv: {water}"]
    assert list(air(state, "2011-06-01T23:59:59").values()) == [-20.5, 6500, 0.3]
    assert air(state, "2011-06-02T00:00:00") == {"gps_altitude_m": 6600}


def test_ames_short_names_come_from_the_last_comments(state_of, air):
    text = AMES.replace("18 1001", "20 1001").replace("0\n0\n", "0\n2\nTime T GALT LWC\ns C km g/m3\n")
    assert air(state_of(text, variables=["lwc"]), "2011-06-01T23:59:59")["LWC"] == 0.3


def test_a_mean_belongs_to_the_middle_of_its_interval(state_of, air):
    header = ICARTT.split("86399")[0].replace("Temp, K, Met_Total", "Time_Stop, s, ")
    state = state_of(header + "0, 10, 2531.5, 0, 0\n10, 20, 2521.5, 0, 0\n")
    assert air(state, "2020-02-05T00:00:09")["air_temperature_c"] == -20


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("21, 1001", "21, 2110", "format index is 2110"),
        ("21, 1001", "20, 1001", "line 21 holds something other than numbers"),
        ("21, 1001", "99, 1001", "announces 99 header lines"),
        ("2020, 02, 05", "2020, 13, 05", "line 7"),
        ("Time_Start, seconds", "Altitude, m", "line 9"),
        ("Time_Start, seconds", "Local time, seconds", "line 9"),
        ("1, 0.1, 1, 1", "1, x, 1, 1", "line 11"),
        ("20000, -7777\n", "200", "line 24 brings a record to 4 values, not 5"),
        ("86399", "1580947199", "count from midnight"),
    ],
)
def test_refusals_name_the_file_and_the_place(state_of, old, new, message):
    with pytest.raises(InputError, match=f"p3.ict: .*{message}"):
        state_of(ICARTT.replace(old, new), name="p3.ict")


@given(
    st.sampled_from([ICARTT, AMES]),
    st.integers(0, 400),
    st.integers(0, 9),
    st.text("019-., \nex", max_size=4),
)
def test_damage_gives_a_state_or_a_message(state_of, text, at, length, insert):
    with suppress(InputError):
        assert state_of(text[:at] + insert + text[at + length :]).tracks
