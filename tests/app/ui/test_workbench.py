"""Stages that are typed and checked, and stage files that change under the window."""

import subprocess
import sys
from pathlib import Path

from editing import keys, messages, retype, write
from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from rasters import terrain

from floatscope import shaders
from floatscope.data.dataset import from_array
from floatscope.recipe import dumps, loads, user_stages
from floatscope.ui.window import MainWindow
from floatscope.ui.workbench import drafts

PLUS = "uniform float lift = 1.0; // min=0 max=99\nfloat process(ivec2 p) { return at(p) + lift + %s; }\n"


def comes_to(user, gray):
    """Column 10 of the ramp holds 20."""
    user.until(lambda: user.window.is_settled() and user.gray_at(10, 10) == gray)


def test_typing_changes_the_picture_and_keeps_the_values(user, ramp):
    user.show(ramp)
    user.press("Ctrl+N")
    editor = user.window.workbench.sheet.editor
    assert editor.hasFocus()
    retype(user, PLUS % 10)
    comes_to(user, 31)
    user.type(user.window.chain.cards[0].controls["lift"].field, 50)
    comes_to(user, 80)

    retype(user, "uniform int more = 7;\nfloat process(ivec2 p) { return at(p) + more; }")
    comes_to(user, 27)
    assert list(user.window.chain.cards[0].controls) == ["more"]
    retype(user, PLUS % 20)
    comes_to(user, 90)
    user.press("Ctrl+Z")  # takes back the 50, and not the text
    comes_to(user, 41)
    assert len(user.recipe.steps) == 1


def test_errors_are_marked_and_the_last_picture_stays(user, ramp):
    user.show(ramp)
    user.press("Ctrl+N")
    sheet = user.window.workbench.sheet
    retype(user, PLUS % 10)
    comes_to(user, 31)
    good = user.window.canvas.frame
    retype(user, PLUS % "oops")
    user.until(lambda: "oops" in messages(user.window))
    assert list(sheet.editor.marks) == [2]
    QTest.mouseClick(
        sheet.messages.viewport(),
        Qt.MouseButton.LeftButton,
        pos=sheet.messages.visualItemRect(sheet.messages.item(0)).center(),
    )
    assert sheet.editor.textCursor().blockNumber() == 1
    retype(user, PLUS.replace("min", "mni") % 5)
    user.until(lambda: "Line 1: Unknown annotation 'mni'" in messages(user.window))
    assert user.window.canvas.frame is good
    retype(user, PLUS % 5)
    comes_to(user, 26)
    assert (sheet.editor.marks, messages(user.window)) == ({}, "")


def test_a_copy_of_a_built_in_is_saved_and_listed(user, ramp):
    user.show(ramp, "scale:factor=3")
    user.press("]")
    user.press("F2")
    editor = user.window.workbench.sheet.editor
    assert (user.recipe.steps[0].stage.name, user.gray_at(10, 10)) == ("my_scale", 60)
    keys(editor, "Ctrl+End")
    write(editor, "// mine")
    keys(editor, "Ctrl+S")
    path = user_stages.folder() / "triple.glsl"
    user.name_file(path)
    user.until(lambda: user.recipe.steps[0].stage.path == path)
    assert path.read_text() == (shaders.ROOT / "stages/pixel/scale.glsl").read_text() + "// mine"
    assert (user.gray_at(10, 10), list(drafts.folder().glob("*"))) == (60, [])
    user.press("A")
    user.type(user.window.chain.picker.search, "triple")
    comes_to(user, 60)
    assert [step.stage.path for step in user.recipe.steps] == [path, path]


def test_files_and_includes_reload_however_they_are_saved(user, ramp, tmp_path):
    stage, include = tmp_path / "stage.glsl", tmp_path / "parts" / "amount.glsl"
    stage.write_text(PLUS % 10)
    user.show(ramp, f"{stage}:lift=2")
    stage.write_text(PLUS % 20)
    comes_to(user, 42)
    for amount in (30, 40):
        (tmp_path / "new").write_bytes(("// µ\n" + PLUS % amount).replace("\n", "\r\n").encode("utf-8-sig"))
        (tmp_path / "new").replace(stage)
        comes_to(user, 22 + amount)
    stage.write_text('#include "parts/amount.glsl"\n' + PLUS % "AMOUNT")
    user.until(user.window.banner.isVisible)
    assert user.gray_at(10, 10) == 62
    include.parent.mkdir()
    for amount in (50, 60):
        include.write_text(f"#define AMOUNT {amount}")
        comes_to(user, 22 + amount)
    assert not user.window.banner.isVisible()


def test_a_change_on_disk_never_replaces_unsaved_text(user, ramp, tmp_path, monkeypatch):
    stage, bench = tmp_path / "stage.glsl", user.window.workbench
    stage.write_bytes((PLUS % 10).replace("\n", "\r\n").encode())
    user.show(ramp, str(stage))
    bench.edit_step(0)
    retype(user, PLUS % 15)
    keys(bench.sheet.editor, "Ctrl+S")
    assert stage.read_bytes() == (PLUS % 15).replace("\n", "\r\n").encode()
    stage.write_text(PLUS % 20)
    user.until(lambda: bench.sheet.editor.text() == PLUS % 20)
    retype(user, PLUS % 30)
    stage.write_text(PLUS % 40)
    user.until(lambda: "changed on disk" in bench.status.text())
    comes_to(user, 51)
    monkeypatch.setattr("floatscope.ui.controls.plain.confirm", lambda *_: False)
    keys(bench.sheet.editor, "Ctrl+S")
    bench.close_sheet(0)
    assert (stage.read_text(), bench.sheet.editor.text()) == (PLUS % 40, PLUS % 30)
    monkeypatch.setattr("floatscope.ui.controls.plain.confirm", lambda *_: True)
    bench.close_sheet(0)
    comes_to(user, 61)
    assert (bench.isVisible(), list(drafts.folder().glob("*"))) == (False, [])


def test_a_loaded_recipe_keeps_its_own_text_and_touches_no_file(user, ramp, tmp_path):
    stage = tmp_path / "stage.glsl"
    stage.write_text(PLUS % 10)
    user.show(ramp, str(stage))
    stored = dumps(user.recipe).replace('use = "stage"', f'use = "{tmp_path.as_posix()}/stage"')
    for _ in range(2):
        user.window.document.adopt(loads(stored))
        user.window.workbench.edit_step(0)
        comes_to(user, 31)
        retype(user, PLUS % 20)
        comes_to(user, 41)
    keys(user.window.workbench.sheet.editor, "Ctrl+S")
    dialog = user.dialog()
    assert Path(dialog.selectedFiles()[0]).parent == user_stages.folder()
    dialog.reject()
    assert stage.read_text() == PLUS % 10


def test_unsaved_text_outlives_a_crash_and_waits_to_be_run(user, ramp):
    user.show(ramp)
    user.press("Ctrl+N")
    retype(user, PLUS % 10)
    comes_to(user, 31)
    assert list(drafts.abandoned()) == []  # this window still holds it
    # A process that takes a draft of its own to the grave.
    crash = f"""from floatscope.ui.workbench.drafts import Draft
import os
draft = Draft(); draft.write("lost", None, {PLUS % 70!r}); os._exit(1)"""
    subprocess.run([sys.executable, "-c", crash])
    user.window.close()

    user.window = window = MainWindow()
    try:
        window.show()
        user.show(from_array(ramp))
        sheets = {sheet.script.name: sheet for sheet in window.workbench.sheets}
        assert {name: one.editor.text() for name, one in sheets.items()} == {
            "per_pixel": PLUS % 10,
            "lost": PLUS % 70,
        }
        assert user.recipe.steps == ()
        window.workbench.tabs.setCurrentIndex(window.workbench.sheets.index(sheets["lost"]))
        keys(sheets["lost"].editor, "Ctrl+Return")
        comes_to(user, 91)
    finally:
        window.close()
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def test_the_halo_check(user, ramp):
    user.show(ramp)
    user.press("F")  # keys need an active window
    user.window.commands["Neighbourhood"].trigger()
    user.settle()
    user.click(user.window.workbench.halo_button)
    user.until(lambda: "stays within the halo" in messages(user.window))
    retype(user, "// halo: 1\nfloat process(ivec2 p) { return at(p + ivec2(3, 0)); }")
    QTest.keyClick(user.window.workbench.sheet.editor, Qt.Key.Key_F7)
    user.until(lambda: "reads up to 3, 0 pixels away" in messages(user.window))


def test_a_count_is_shown_on_its_card(user, ramp):
    user.show(ramp)
    user.window.commands["Count Above"].trigger()
    user.until(lambda: user.window.chain.cards[0].readout.text() == "count = 1,536")
    card = user.window.chain.cards[0]
    user.type(card.controls["threshold"].field, 120)
    assert card.readout.text() == "count = …"
    user.settle()
    assert (card.readout.text(), user.gray_at(10, 10)) == ("count = 144", 20)
    user.window.commands["Tile Extremes"].trigger()
    user.until(lambda: user.window.chain.cards[1].readout.text() == "tiles = 24 numbers")
    assert card.readout.text() == "count = 144"
    user.click(card.switch)
    assert not card.readout.isVisible()


def test_the_precision_check(user):
    user.show(terrain((40, 50)) + 2700)
    user.press("Ctrl+N")
    retype(user, "// halo: 1\nfloat process(ivec2 p) { float d = at(p + 1) - at(p); return 0.25 * d * d; }")
    user.click(user.window.workbench.precision_button)
    user.until(lambda: "Rounding" in messages(user.window))
    assert "costs no detail" in messages(user.window)
    body = "float a = at(p), b = at(p + 1); return 0.5 * (a * a + b * b) - 0.25 * (a + b) * (a + b);"
    retype(user, f"// halo: 1\nfloat process(ivec2 p) {{ {body} }}")
    keys(user.window.workbench.sheet.editor, "Ctrl+F7")
    user.until(lambda: "Subtract a nearby pixel" in messages(user.window))
