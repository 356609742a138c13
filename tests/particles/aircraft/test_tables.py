from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloudhabit.errors import InputError

WHEN = "2011-05-23T21:43:23"


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Time", "78203"),
        ("Time [s]", "78.203,0"),
        ("Time [h]", "21,72306"),
        ("UTC (hhmmss)", "214323"),
        ("time_utc", "21:43:23,2"),
        ("Time", "1306187003"),
        ("Hour;Minute;Second", "21;43;23"),
        ("Year;Month;Day;Hour;Minute;Second", "2011;5;23;21;43;23"),
        ("Timestamp", "2011-05-23T21:43:23Z"),
        ("Date/Time", "2011-05-23 16:43:23-05:00"),
        ("Date", "5/23/2011 9:43:23 PM"),
        ("Date;Time", "23.05.2011;21:43:23"),
        ("Date;Time", "23-May-11;78203"),
        ("Date;Time", "May 23, 2011;21:43:23 UTC"),
        ("Date;Time", "20110522;164603\n20110522;0\n20110522;164602"),
    ],
)
def test_spellings_of_a_time(state_of, air, heading, cell):
    rows = "".join(f"{row};-20,5\r\n" for row in cell.split("\n"))
    state = state_of(f"\ufeffCitation II\r\nDate;2011-05-23\r\n\r\n{heading};Air Temp [°C]\r\n{rows}")
    assert air(state, WHEN) == {"air_temperature_c": -20.5}


@given(
    st.datetimes(datetime(1995, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S.%f", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S"]
    ),
)
def test_a_stamp_gives_its_own_time_or_a_message(state_of, time, spelling):
    text = f"Time,TAS [m/s]\n{time:{spelling}},100\n"
    if "/" in spelling and time.month != time.day <= 12:
        with pytest.raises(InputError, match="either way round"):
            state_of(text, name="flight.csv")
    else:
        (read,) = state_of(text, name="flight.csv").tracks[0].times_ms.astype("datetime64[ms]").tolist()
        assert abs((read - time).total_seconds()) < 1


def test_the_files_name_settles_day_and_month(state_of, air):
    state = state_of("Time,TAS [m/s]\n01/06/2011 20:00:00,100\n", name="citation_20110601_R0.csv")
    assert air(state, "2011-06-01T20:00:00") == {"true_airspeed_m_s": 100}


@pytest.mark.parametrize(
    "text",
    [
        "Time,TAS [m/s]\n86399,1\n86400,2\n86401,3",
        "Time,TAS [m/s]\n86399,1\n0,2\n1,3",
        "Time,TAS [m/s]\n00:00:02,4\n00:00:01,3\n00:00:00,2\n23:59:59,1",
        "Date,Time,TAS [m/s]\n2011-05-23,86399,1\n2011-05-24,86400,2",
        "Date,Time,TAS [m/s]\n2011-05-23,86399,1\n2011-05-23,0,2\n2011-05-23,1,3",
        "Date,Time,TAS [m/s]\n2011-05-23,86399,1\n2011-05-24,0,2",
    ],
)
def test_midnight(state_of, air, text):
    assert air(state_of(text), "2011-05-24T00:00:00") == {"true_airspeed_m_s": 2}


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [
        ("Static Air Temp (K)", 253.15, {"air_temperature_c": -20}),
        ("OAT [deg F]", -4, {"air_temperature_c": -20}),
        ("air_temperature_c", -20, {"air_temperature_c": -20}),
        ("Pres Alt [kft]", 10, {"pressure_altitude_m": 3048}),
        ("GPS_Alt_km", 6.5, {"gps_altitude_m": 6500}),
        ("True Airspeed [kts]", 360, {"true_airspeed_m_s": 185.2}),
        ("true_airspeed_m_s", 100, {"true_airspeed_m_s": 100}),
        ("Pressure [Pa]", 45000, {"air_pressure_hpa": 450}),
        ("Lon", 262.5, {"longitude_deg": -97.5}),
        ("Longitude [deg W]", 97.5, {"longitude_deg": -97.5}),
        ("Total Air Temp [C]", -12, {}),
        ("Temp [C] (dew point)", -12, {}),
        ("Potential Temperature [K]", 300, {}),
        ("Cabin Pressure [hPa]", 800, {}),
        ("IAS [m/s]", 90, {}),
        ("Altitude [m]", 6500, {}),
    ],
)
def test_which_variable_is_which(state_of, air, heading, cell, expected):
    state = state_of(f"Time,Lat,{heading},Remark\n78203,36.5,{cell},in cloud\n")
    assert air(state, WHEN) == {"latitude_deg": 36.5, **expected}


def test_a_row_of_units(state_of, air):
    state = state_of("Time,Temp,Lat,TAS\ns,K,-,m s-1\n78203,253.15,36.5,100\n")
    assert list(air(state, WHEN).values()) == [-20, 36.5, 100]


@pytest.mark.parametrize("code", ["", "NaN", "-9999", "1e+06", "999.9"])
def test_missing_values(state_of, air, code):
    assert air(state_of(f"Time,Temp [C]\n78202,-20\n78203,{code}\n78204,-21\n"), WHEN) == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Time,Temp\n1,-20", "'Temp' has no unit"),
        ("Time,Temp [volts]\n1,2", "unknown unit 'volts'"),
        ("Time,Temp [C]\n1,253", "cannot be the static air temperature in degC"),
        ("Time,Lat,Lat\n1,2,3", "two variables are named 'Lat'"),
        ("Time,Lat\n1,36\n2,north", "line 3, column 'Lat': 'north' is not a number"),
        ("Time;Pres Alt [m]\n1;6.518", "decimals or thousands"),
        ("Time,Lat\n1,36\n,36", "line 3 has no time"),
        ("Time,Lat\n214323,36", "hhmmss"),
        ("Time,Lat\n101559,36\n101600,36\n101601,36\n101602,36", "hhmmss"),
        ("Time,Lat\n40686.90512,36\n40686.90513,36", "not in seconds from midnight"),
        ("Time [CDT],Lat\n16:43:23,36", "convert it to UTC"),
        ("Time,Lat\n5/23/2011 21:43,36\n5/23/2011 21:43,36", "lost their seconds"),
        ("Date,Time,Lat\n2011-05-23,1,36\n2011-05-32,2,36", "line 3: '2011-05-32' is not a date"),
        ("Time,Lat\n", "no data"),
        ("Time,Wind [m/s]\n1,2", "found no values"),
    ],
)
def test_refusals(state_of, text, message):
    with pytest.raises(InputError, match=rf"2011-05-23\.csv: .*{message}"):
        state_of(text)


@pytest.mark.parametrize("name", ["flight.csv", "20110523_saved_20130718.csv"])
def test_the_date_is_never_guessed(state_of, name):
    with pytest.raises(InputError, match="the times have no date"):
        state_of("Time,Lat\n1,36\n", name=name)


@given(st.lists(st.lists(st.text("019:-./eTZinf", max_size=10), min_size=3, max_size=3), max_size=3))
def test_any_cells_give_a_state_or_a_message(state_of, rows):
    with suppress(InputError):
        assert state_of("\n".join(["Date,Time,Lat", *map(",".join, rows)])).tracks
