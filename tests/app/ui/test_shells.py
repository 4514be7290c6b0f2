"""Copy as Command Line, quoted for the system's shell. On Windows, cmd.exe itself takes the lines apart."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QGuiApplication
from systems import words_of

from floatscope.cli import main
from floatscope.gl import FloatscopeError
from floatscope.recipe import parse_spec
from floatscope.ui.files import shells

ON_WINDOWS = {
    r"C:\data\dem.tif": r"C:\data\dem.tif",
    "expression:formula=v>500.0": '"expression:formula=v>500.0"',
    "a&b|c<d^e(f)": '"a&b|c<d^e(f)"',
    "gaussian:sigma=2,name=it's": '"gaussian:sigma=2,name=it\'s"',  # PowerShell would split at the comma
    "C:\\my tiles\\": '"C:\\my tiles\\\\"',
    "out/{stem}.tif": '"out/{stem}.tif"',
    "0.5%,99.5%": '"0.5%,99.5%"',
    "a%PATH%b": '"a"%"PATH"%"b"',
    'say "v>1"': '"say ""v>1"""',
    "Müller 数据": '"Müller 数据"',
    "": '""',
}


@pytest.mark.parametrize("word", ON_WINDOWS)
def test_a_word_reaches_the_program_as_it_is(word, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert words_of(shells.join(["before", word, "after"])) == ["before", word, "after"]
    assert list(tmp_path.iterdir()) == []
    monkeypatch.setattr(shells, "WINDOWS", True)
    assert shells.join([word]) == ON_WINDOWS[word]


@pytest.mark.parametrize(
    ("word", "message"), [("a\nb", "line break"), ("a" * 9000, "too long")], ids=["break", "long"]
)
def test_what_cmd_cannot_take_is_refused(word, message, monkeypatch):
    monkeypatch.setattr(shells, "WINDOWS", True)
    with pytest.raises(FloatscopeError, match=message):
        shells.join([word])


@pytest.mark.parametrize(("formula", "as_file"), [("where(v>50, 200, v)", False), ("v % 7 + v % 3", True)])
def test_the_copied_line_makes_the_picture(user, ramp, tmp_path, monkeypatch, formula, as_file):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shells, "WINDOWS", True)  # these lines mean the same to a POSIX shell
    user.show(ramp, "scale")
    user.window.document.lock_range((0, 255))
    user.open(tmp_path / "my ramp.npy", ramp)
    user.window.document.edit(user.recipe.with_step(0, parse_spec(f"expression:formula={formula}")))
    user.settle()
    user.press("Ctrl+Shift+L")
    words = words_of(QGuiApplication.clipboard().text())
    assert ("--recipe" in words) == as_file
    assert main(words[1:]) == 0
    expected = eval(formula, {"v": ramp, "where": np.where})  # noqa: S307
    np.testing.assert_array_equal(
        np.asarray(Image.open(tmp_path / "my ramp_processed.png"))[..., 0], expected
    )
