import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from particle_tables import START, census_of, made_up

from cloudhabit.errors import InputError
from cloudhabit.particles.report.counts import campaign_table, cuts_table, habit_table
from cloudhabit.particles.report.habits import habit_charts
from cloudhabit.particles.report.ticks import lay_out
from cloudhabit.particles.report.track import unwrapped
from cloudhabit.particles.report.views import views_of
from cloudhabit.particles.statistics import bins
from cloudhabit.particles.statistics.confusion import confusion_among
from cloudhabit.particles.statistics.tally import tally_habits

MIXED = made_up(
    10,
    campaign=["A"] * 8 + ["B", None],
    habit=["fragment", "fragment", "sphere", "plate", "plate", "column", "rimed", "rimed", "plate", "sphere"],
    cutoff=[0.5, None, 0, 0.099, 0.1, 0, None, None, 0, 0],
    flag=[None] * 6 + ["no_particle", "not_cpi", None, None],
)


def test_table_4_puts_each_frame_in_one_column():
    table = campaign_table(*reversed(census_of(MIXED))).set_index("Campaign")
    assert table.loc["A"].to_dict() == {
        "Frames": 8,
        "Fragments": "2 (25.0 %)",
        "Spheres": "1 (12.5 %)",
        "No habit": "1 (12.5 %)",
        "No particle": "1 (25.0 %)",
        "Cutoff ≥ 10 %": "1 (25.0 %)",
        "Ice particles counted": "2 (25.0 %)",
    }
    assert table["Frames"].to_dict() == {"(no campaign)": 1, "A": 8, "B": 1, "Total": 10}


def test_a_selection_changes_what_is_counted():
    census, frames = census_of(MIXED, include=["Spheres"], max_cutoff=0.2, campaign="A")
    assert list(frames.query("kept")["habit"]) == ["sphere", "plate", "plate", "column"]
    assert census.noun == "particles"
    with pytest.raises(InputError, match="Did you mean 'sphere'"):
        census_of(MIXED, include=["sphre"])
    with pytest.raises(InputError, match="No campaign is named 'C'"):
        census_of(MIXED, campaign="C")


FLAGGED = made_up(
    8,
    habit=["rimed"] * 4 + ["column"] * 4,
    cutoff=[0.3, 0.2, 0, 0, 0, 0, 0.05, 0],
    d_max_um=[900, 900, 900, 500, 20, 300, 100, 400],
    flag=[
        "cut_off;shattered",
        "cut_off",
        "repeated;shattered",
        None,
        "too_small",
        None,
        "size_lower_bound",
        None,
    ],
)


def test_artefacts_are_left_out_and_counted_by_habit():
    census, frames = census_of(FLAGGED)
    table = cuts_table(frames, census).set_index("Habit")
    assert table.loc["rimed"].to_dict() == {
        "Frames": 4,
        "Cutoff ≥ 10 %": "2 (50.0 %)",
        "Repeated": "1 (25.0 %)",
        "Too small": "0 (0.0 %)",
        "Counted": "1 (25.0 %)",
        "Counted, not sized": "0 (0.0 %)",
    }
    assert table.loc["column", ["Too small", "Counted"]].tolist() == ["1 (25.0 %)", "3 (75.0 %)"]
    assert census_of(FLAGGED, keep=["too_small", "repeated"])[1]["kept"].sum() == 5
    with pytest.raises(InputError, match="Did you mean 'shattered'"):
        census_of(FLAGGED, keep=["shatered"])


def test_a_particle_that_touches_the_border_counts_but_has_no_size():
    census, frames = census_of(FLAGGED)
    column = habit_table(frames.query("kept"), census).set_index("Habit").loc["column"]
    assert (column["Count"], column["Median size, µm"]) == (3, 350)
    charts = {chart.title: chart for chart in habit_charts(views_of(frames)[0][0], census)}
    for title in ("Distribution of size", "Distribution of aspect ratio"):
        assert charts[title].numbers["Count"].sum() == 3
        assert "1 that touch the border" in charts[title].notes[0]
    assert charts["Habit against time"].numbers["Count"].sum() == 4


def test_intervals_hold_the_true_shares_of_a_model_that_confuses_habits():
    rng, truth = np.random.default_rng(0), np.array([0.6, 0.1, 0.3])
    joint = (truth[:, None] * [[0.75, 0.2, 0.05], [0.1, 0.9, 0], [0.05, 0, 0.95]]).ravel()
    held = {True: [], False: []}
    for _ in range(200):
        tested = {"classes": list("abc"), "confusion": rng.multinomial(150, joint).reshape(3, 3)}
        given = rng.multinomial(5000, joint).reshape(3, 3).sum(axis=0)[:, None]
        for known in held:
            low, high = confusion_among("abc", tested if known else None).intervals(given)
            held[known].append((low[:, 0] <= truth) & (truth <= high[:, 0]))
    assert np.mean(held[True], axis=0).min() >= 0.93
    assert np.mean(held[False], axis=0)[:2].max() == 0
    assert np.ptp(confusion_among("abc", tested).intervals(given), axis=0).max() < 0.3


def test_a_habit_with_no_test_frames_could_be_anything():
    confusion = confusion_among("abc", {"classes": ["b", "a"], "confusion": [[90, 0], [0, 80]]})
    low, _ = confusion.intervals(np.array([[4000], [4000], [2000]]))
    assert (confusion.tested(0, 0), low[2, 0]) == (["c"], 0)
    assert low[0, 0] > 0.25


def test_shares_against_temperature_have_wilson_intervals():
    table = made_up(
        22,
        habit=["plate"] * 8 + ["column"] * 12 + ["sphere", "plate"],
        air_temperature_c=[-15.0] * 10 + [-39.0] * 11 + [None],
    )
    census, frames = census_of(table)
    chart = next(habit_charts(views_of(frames)[0][0], census))
    assert chart.numbers[["Temperature (°C)", "Count", "plate, %"]].values.tolist() == [
        ["−40 to −35", 10, "0.0 (0.0–27.8)"],
        ["−15 to −10", 10, "80.0 (49.0–94.3)"],
    ]
    assert "1 with no temperature" in chart.notes[0]
    plate_row = chart.figure.axes[census.counted.index("plate")]
    assert list(plate_row.patches[0].get_data().values) == [0, 0, 0, 0, 0, 80]


def laid_out(axis, values):
    census, frames = census_of(made_up(len(values), habit="plate", **{axis.column: values}))
    return lay_out(tally_habits([frames], census, axis), in_utc=True)


@given(st.lists(st.integers(-9000, 9000), min_size=1, max_size=20))
def test_the_labels_name_just_the_bins_that_hold_a_value(hundredths):
    values = np.array(hundredths) / 100
    labels = laid_out(bins.TEMPERATURE, values).labels
    lows, highs = np.array([label.replace("−", "-").split(" to ") for label in labels], float).T
    inside = (lows <= values[:, None]) & (values[:, None] < highs)
    assert (inside.sum(axis=1) == 1).all()
    assert inside.any(axis=0).all()


def test_size_and_ratio_bins():
    assert laid_out(bins.SIZE, [100, 999.0]).labels == ["100 to 158", "631 to 1,000"]
    assert laid_out(bins.ASPECT_RATIO, [0.3, 1]).labels == ["0.3 to 0.4", "0.9 to 1"]


def test_a_title_names_only_the_campaigns_that_its_figure_shows():
    table = made_up(3, ["plate"], campaign=list("ABC"), air_temperature_c=[None, -5, None])
    census, frames = census_of(table)
    headings = {
        each.title: each.figure.texts[0].get_text() for each in habit_charts(views_of(frames)[0][0], census)
    }
    assert headings["Habit against temperature"] == "B: shares by count of 1 ice particle"
    assert headings["Habit against size"] == "All campaigns: shares by count of 3 ice particles"


def test_flights_years_apart_share_an_axis_and_get_their_own_views():
    times = START + np.array([0, 1, 4 * 365 * 86400], "timedelta64[s]")
    layout = laid_out(bins.TIME, times)
    assert layout.labels == ["2011-05-23 21:43:23", "2011-05-23 21:43:24", "2015-05-22 21:43:23"]
    assert layout.breaks == [2]
    views, _ = views_of(census_of(made_up(time=times))[1])
    assert [(view.name, len(view.frames)) for view in views] == [
        ("MC3E", 3),
        ("MC3E flight of 2011-05-23 21:43", 2),
        ("MC3E flight of 2015-05-22 21:43", 1),
    ]


def test_a_track_across_the_date_line_stays_in_one_piece():
    assert list(unwrapped(np.array([179.0, -179]))) == [179, 181]
    assert list(unwrapped(np.array([-1.0, 1]))) == [-1, 1]


def test_a_subclass_is_counted_if_its_parent_is():
    table = made_up(3, habit=["drizzle", "dendrite", "plate"], cutoff=[0.0] * 3)
    provenance = {"model": {"parents": {"drizzle": "sphere", "dendrite": "plate"}}}
    assert census_of(table, provenance)[1]["kept"].tolist() == [False, True, True]
    assert census_of(table, provenance, include=["sphere"])[1]["kept"].all()
