import pytest

from cvcf.assignments import parse_settings
from cvcf.cli.track import parse_box
from cvcf.video.reading import parse_source


def test_settings_are_literals_or_strings():
    given = ["a=1", "b = 1e-3", "c=gaussian", "d=(1, 2)", "e=false", "f=None", "g=cuda:0", "h=x=y", "i='1'"]
    expected = [1, 1e-3, "gaussian", (1, 2), False, None, "cuda:0", "x=y", "1"]
    assert parse_settings(given) == dict(zip("abcdefghi", expected, strict=True))


@pytest.mark.parametrize("text", ["kernel", "=1", "a b=1"])
def test_a_setting_needs_a_key_and_a_value(text):
    with pytest.raises(ValueError, match="key=value"):
        parse_settings([text])


@pytest.mark.parametrize(
    "text", ["-1,2,3.5,4", "(-1, 2, 3.5, 4)", "[-1 2 3.5 4]", "-1\t2\t3.5\t4\r", "-1;2;3.5;4"]
)
def test_a_box_is_read_as_people_paste_it(text):
    assert parse_box(text) == (-1, 2, 3.5, 4)


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,4,5", "1,,2,3,4", "a,b,c,d", "1,5;2,5"])
def test_anything_else_is_no_box(text):
    with pytest.raises(ValueError, match="four numbers"):
        parse_box(text)


def test_a_number_is_a_camera_unless_it_names_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "0001").mkdir()
    assert parse_source("1") == 1
    assert parse_source("0001").is_dir()
