import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from cloudhabit.core.figures import class_colours, save_figure
from cloudhabit.core.pages.page import write_page


def test_names_stay_text(tmp_path):
    table = pd.DataFrame({"<b>": ["<u>x"], "n": [1234], "gap": [None]})
    write_page(
        tmp_path / "a.html",
        "mlops/validation/check.html",
        title="<i>A & B",
        findings=[],
        failed=[],
        summaries=[table],
    )
    html = (tmp_path / "a.html").read_text()
    assert not any(tag in html.split("</head>")[1] for tag in ("<i>", "<b>", "<u>"))
    assert "&lt;u&gt;x" in html
    assert '<td class="number">1,234</td><td class="number"></td>' in html


def test_every_class_has_its_own_colour():
    for count in (1, 9, 11):
        assert len(set(class_colours([str(k) for k in range(count)]).values())) == count


def test_figures_save_by_suffix(tmp_path):
    save_figure(Figure((2, 1)), tmp_path / "a.PNG")
    save_figure(Figure((2, 1)), tmp_path / "a.svg")
    assert Image.open(tmp_path / "a.PNG").size == (600, 300)
    assert "<svg" in (tmp_path / "a.svg").read_text()
