import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from particle_tables import START, made_up

from cloudhabit.errors import InputError
from cloudhabit.particles.report.bins import even_bins, ratio_bins, size_bins, time_bins
from cloudhabit.particles.report.census import Selection, campaign_table, take_census
from cloudhabit.particles.report.habits import habit_charts
from cloudhabit.particles.report.track import unwrapped
from cloudhabit.particles.report.views import views_of

MIXED = made_up(
    10,
    campaign=["A"] * 8 + ["B", None],
    habit=["fragment", "fragment", "sphere", "plate", "plate", "column", "rimed", "rimed", "plate", "sphere"],
    cutoff=[0.5, None, 0, 0.099, 0.1, 0, None, None, 0, 0],
    flag=[None] * 6 + ["no_particle", "not_cpi", None, None],
).to_pandas()


def test_table_4_puts_each_frame_in_one_column():
    table = campaign_table(take_census(MIXED, Selection())).set_index("Campaign")
    assert table.loc["A"].to_dict() == {
        "Frames": 8,
        "Fragments": "2 (25.0 %)",
        "Spheres": "1 (12.5 %)",
        "No habit": "1 (12.5 %)",
        "No particle": "1 (12.5 %)",
        "Cutoff ≥ 10 %": "1 (33.3 %)",
        "Ice particles counted": "2 (25.0 %)",
    }
    assert table["Frames"].to_dict() == {"(no campaign)": 1, "A": 8, "B": 1, "Total": 10}


def test_a_selection_changes_what_is_counted():
    census = take_census(MIXED, Selection(["Spheres"], 0.2, "A"))
    assert list(census.frames.query("kept")["habit"]) == ["sphere", "plate", "plate", "column"]
    assert census.noun == "particles"
    with pytest.raises(InputError, match="Did you mean 'sphere'"):
        take_census(MIXED, Selection(["sphre"]))
    with pytest.raises(InputError, match="No campaign is named 'C'"):
        take_census(MIXED, Selection(campaign="C"))


def test_shares_against_temperature_have_wilson_intervals():
    table = made_up(
        22,
        habit=["plate"] * 8 + ["column"] * 12 + ["sphere", "plate"],
        air_temperature_c=[-15.0] * 10 + [-39.0] * 11 + [None],
    )
    census = take_census(table.to_pandas(), Selection())
    chart = next(habit_charts(views_of(census.frames)[0][0], census, ""))
    assert chart.numbers[["Temperature (°C)", "Count", "plate, %"]].values.tolist() == [
        ["−40 to −35", 10, "0.0 (0.0–27.8)"],
        ["−15 to −10", 10, "80.0 (49.0–94.3)"],
    ]
    assert "1 with no temperature" in chart.caption
    plate_row = chart.figure.axes[census.counted.index("plate")]
    assert list(plate_row.patches[0].get_data().values) == [0, 0, 0, 0, 0, 80]


@given(st.lists(st.integers(-9000, 9000), min_size=1))
def test_a_value_lies_in_the_bin_that_its_label_names(hundredths):
    values = np.array(hundredths) / 100
    bins = even_bins(values, finest=1)
    for value, k in zip(values, bins.of_value, strict=True):
        low, high = map(float, bins.labels[k].replace("−", "-").split(" to "))
        assert low <= value < high


def test_size_and_ratio_bins():
    sizes, ratios = size_bins(np.array([100, 999.0])), ratio_bins(np.array([0.3, 1]))
    assert [sizes.labels[k] for k in sizes.of_value] == ["100 to 158", "631 to 1,000"]
    assert [ratios.labels[k] for k in ratios.of_value] == ["0.3 to 0.4", "0.9 to 1"]


def test_flights_years_apart_share_an_axis_and_get_their_own_views():
    times = START + np.array([0, 1, 4 * 365 * 86400], "timedelta64[s]")
    bins = time_bins(times)
    assert bins.labels == ["2011-05-23 21:43:23", "2011-05-23 21:43:24", "2015-05-22 21:43:23"]
    assert bins.breaks == [2]
    views, _ = views_of(take_census(made_up(time=times).to_pandas(), Selection()).frames)
    assert [(view.name, len(view.frames)) for view in views] == [
        ("MC3E", 3),
        ("Flight of 2011-05-23 21:43", 2),
        ("Flight of 2015-05-22 21:43", 1),
    ]


def test_a_track_across_the_date_line_stays_in_one_piece():
    assert list(unwrapped(np.array([179.0, -179]))) == [179, 181]
    assert list(unwrapped(np.array([-1.0, 1]))) == [-1, 1]
