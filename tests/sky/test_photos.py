from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skies import heic, saved, sky, turned

from cloudhabit.errors import InputError
from cloudhabit.sky.photos import read_photo, time_in

WAYS = {
    "turned": turned,
    "turned_png": lambda image: turned(image, "PNG"),
    "turned_tiff": lambda image: turned(image, "TIFF"),
    "heic": heic,
    "alpha": lambda image: saved(image.convert("RGBA")),
    "cmyk": lambda image: saved(image.convert("CMYK"), "JPEG", quality=95),
    "palette": lambda image: saved(image.quantize()),
    "webp": lambda image: saved(image, "WEBP", quality=95),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_photo_reads_alike_however_it_was_saved(way):
    photo = read_photo(WAYS[way](sky()))
    assert (photo.size, photo.flag) == ((400, 300), None)
    assert np.abs(photo.pixels - np.asarray(sky(), float)).mean() < 3


def test_48_megapixels_are_reduced_upright():
    photo = read_photo(turned(sky().resize((6000, 8000), Image.NEAREST)))
    assert (photo.size, photo.pixels.shape) == ((6000, 8000), (1024, 768, 3))
    assert np.abs(photo.pixels - np.asarray(sky(size=(768, 1024)), float)).mean() < 4


def test_what_lies_under_transparency_is_not_seen():
    image = np.dstack([sky(), np.full((300, 400), 255, np.uint8)])
    image[:, :100, 3] = 0
    photo = read_photo(saved(Image.fromarray(image)))
    assert (photo.opaque.mean(), photo.pixels[:, :100].max()) == (0.75, 0)


def long_exposure(image):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({33437: 1.8, 33434: 0.5, 34855: 1600})
    return saved(image, "JPEG", exif=exif)


@pytest.mark.parametrize(
    ("data", "flag"),
    [
        (saved(sky().convert("L")), "grey_scale"),
        (saved(sky().convert("L").convert("RGB"), "JPEG"), "grey_scale"),
        (saved(Image.fromarray(np.asarray(sky().convert("L"), np.uint16) * 257)), "grey_scale"),
        (saved(sky().point(lambda level: level // 8)), "night"),
        (long_exposure(sky()), "night"),
        (saved(Image.new("RGBA", (64, 64))), "no_sky"),
        (saved(sky("Ns")), None),
    ],
    ids=range(7),
)
def test_night_and_grey_are_flagged(data, flag):
    assert read_photo(data).flag == flag


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"hello", "not a picture"),
        (saved(sky(), "JPEG")[:2000], "cut short"),
        (heic(sky())[:2000], "cut short|not a picture"),
        (saved(sky(size=(8, 8))), "too small"),
    ],
    ids=range(5),
)
def test_a_bad_photo_is_named(data, message):
    with pytest.raises(InputError, match=message):
        read_photo(data)


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)),
    st.sampled_from(["%Y%m%d%H%M%S.jpg", "IMG_%Y%m%d_%H%M%S.jpg", "%Y:%m:%d %H:%M:%S", "%Y-%m-%dT%H-%M-%S"]),
)
def test_times_are_read_from_names(time, spelling):
    assert time_in(time.strftime(spelling)) == time.replace(microsecond=0)


def test_the_cameras_time_comes_before_the_names():
    exif = Image.Exif()
    exif.get_ifd(0x8769)[36867] = "2020:06:01 12:30:00"
    assert read_photo(saved(sky(), "JPEG", exif=exif), "20160525144000.jpg").time == datetime(
        2020, 6, 1, 12, 30
    )
    assert time_in("20161325144000.jpg") is None
