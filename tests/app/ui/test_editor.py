"""The shader editor: its keys, find and replace, completion, and the room that it takes."""

import pytest
from editing import keys, messages, retype, write
from PySide6.QtCore import QRect
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from floatscope.ui.workbench import highlighter
from floatscope.ui.workbench.editor import Editor

STAGE = """// pass rows: 1, 0
uniform float lift = 1.0; // "How far it rises"
float lifted(float v, float by) { float inner = v; return inner + by; } // \U0001f642 Lift
float rows(ivec2 p) { return at(p); }
float process(ivec2 p) {
    float level = lift;
    return lifted(rows_at(p), level);
}
"""


@pytest.fixture
def editor(qapp, qtbot):
    editor = Editor("")
    qtbot.addWidget(editor)
    editor.show()
    return editor


def test_indenting_and_commenting(editor):
    write(editor, "void f() {\na();\nb();\n}")
    assert editor.text() == "void f() {\n    a();\n    b();\n}"
    keys(editor, "Home", "Shift+Up", "Shift+Up", "Tab", "Ctrl+/")
    assert editor.text() == "void f() {\n        // a();\n        // b();\n}"
    keys(editor, "Ctrl+/", "Backtab", "Backtab")
    assert editor.text() == "void f() {\na();\nb();\n}"
    keys(editor, "Ctrl+Z")
    assert editor.text() == "void f() {\n    a();\n    b();\n}"


def test_highlighting(editor):
    editor.setPlainText("/* \U0001f642 a\nfloat */ float x = at(p) + 1.5e3; // halo: 2\nreturn; // 3")
    QApplication.processEvents()

    def coloured(line):
        block = editor.document().findBlockByNumber(line)
        return [(one.start, one.length, one.format.foreground().color()) for one in block.layout().formats()]

    colour = highlighter.colour
    assert coloured(0) == [(0, 7, colour("comment"))]
    assert [one[2] for one in coloured(1)] == list(
        map(colour, ["comment", "type", "given", "number", "directive"])
    )
    assert coloured(2) == [(0, 6, colour("keyword")), (8, 4, colour("comment"))]


@pytest.fixture
def sheet(user, ramp):
    user.show(ramp)
    user.press("Ctrl+N")
    sheet = user.window.workbench.sheet
    sheet.editor.setPlainText(STAGE)
    user.until(lambda: user.window.is_settled() and user.gray_at(10, 10) == 21)
    return sheet


def selection(editor):
    cursor = editor.textCursor()
    return cursor.blockNumber() + 1, cursor.selectedText()


def offered(sheet):
    shown = sheet.completion.list
    return [shown.item(row).text().split()[0] for row in range(shown.count())] * shown.isVisible()


def in_process(sheet, text):
    """Types on a new line of `process`."""
    sheet.editor.go_to(6)
    keys(sheet.editor, "End", "Return")
    write(sheet.editor, text)


def test_finding_goes_round_and_heeds_case_and_words(user, sheet):
    editor, finder = sheet.editor, sheet.finder
    keys(editor, "Ctrl+Home", "Ctrl+F")
    QTest.keyClicks(QApplication.focusWidget(), "lift")
    assert (selection(editor), finder.count.text()) == ((2, "lift"), "1 of 5")
    keys(finder.sought, "Return", "F3")
    assert selection(editor) == (3, "Lift")  # behind a character that Qt counts twice
    keys(finder.sought, "Shift+F3", "Shift+F3", "Shift+F3")
    assert (selection(editor), finder.count.text()) == ((7, "lift"), "5 of 5")
    user.click(finder.words)
    assert finder.count.text() == "3"
    user.click(finder.case)
    assert finder.count.text() == "2"
    user.type(finder.sought, "l.ft")
    assert finder.count.text() == "No match"
    keys(finder.sought, "Esc")
    assert (finder.isVisible(), editor.hasFocus(), editor.text()) == (False, True, STAGE)


def test_replacing_one_and_all_which_is_one_step_to_undo(user, sheet):
    editor, finder = sheet.editor, sheet.finder
    keys(editor, "Ctrl+Home", "Ctrl+H")
    QTest.keyClicks(QApplication.focusWidget(), "1.0")
    user.type(finder.replacement, "5.0")
    user.until(lambda: user.window.is_settled() and user.gray_at(10, 10) == 25)
    before = editor.text()
    assert before == STAGE.replace("1.0", "5.0")
    user.type(finder.sought, "rows")
    user.type(finder.replacement, r"rows\1rows", enter=False)
    user.click(finder.every)
    assert (editor.text(), finder.count.text()) == (before.replace("rows", r"rows\1rows"), "3 replaced")
    keys(editor, "Ctrl+Z")
    assert editor.text() == before


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("lif", {"lift", "lifted"}),
        ("lev", {"level"}),
        ("inn", set()),  # another function's variable
        ("rows_", {"rows_at"}),
        ("hyp", {"hypot"}),
        ("color", {"colormap"}),
        ("NO_", {"NO_DATA"}),
        ("smooths", {"smoothstep"}),
        ("// lif", set()),
        ("p.lif", set()),
    ],
)
def test_the_names_that_can_stand_here_are_offered(sheet, typed, expected):
    in_process(sheet, typed)
    assert set(offered(sheet)) == expected


def test_a_name_is_taken_only_on_request_and_a_call_shows_its_signature(sheet):
    editor, completion = sheet.editor, sheet.completion
    in_process(sheet, "lif")
    assert "How far it rises" in completion.list.item(0).text()
    keys(editor, "Return")
    assert editor.text().split("\n")[6].strip() == "lif"
    write(editor, "lif")
    keys(editor, "Down", "Tab")
    write(editor, "(at(p), ")
    assert editor.textCursor().block().text().strip() == "lifted(at(p),"
    assert completion.hint.isVisible()
    assert "lifted(float v, <b>float by</b>)" in completion.hint.text()
    write(editor, "1.0)")
    assert not completion.hint.isVisible()


def test_nothing_covers_the_line_that_is_typed(user, sheet):
    editor = sheet.editor
    retype(user, "\n" * 40 + "float process(ivec2 p) { return hypot(lay")
    user.until(lambda: messages(user.window))
    QApplication.processEvents()
    line = editor.cursorRect()
    assert editor.viewport().rect().contains(line)
    line = QRect(editor.viewport().mapTo(sheet, line.topLeft()), line.size())
    assert sheet.completion.list.isVisible()
    for other in (sheet.messages, sheet.completion.list):
        assert not QRect(other.mapTo(sheet, other.rect().topLeft()), other.size()).intersects(line)


def test_the_picture_keeps_a_third_of_a_small_window(user, ramp):
    window = user.window
    window.resize(1280, 720)
    user.show(ramp)
    width = window.canvas.width()
    user.press("Ctrl+N")
    retype(user, "float process(ivec2 p) { return debug(at(p)) + one + two + three; }")
    keys(window.workbench.sheet.editor, "Ctrl+H")
    user.until(lambda: messages(window) and window.workbench.inside.isVisible())
    assert "earlier picture" in window.workbench.inside.counts.text()
    QApplication.processEvents()
    assert (window.width(), window.height()) == (1280, 720)
    assert window.canvas.width() * window.canvas.height() >= 1280 * 720 / 3
    assert window.workbench.sheet.editor.height() >= 5 * window.workbench.sheet.editor.cursorRect().height()
    user.press("F4")
    user.until(lambda: abs(window.canvas.width() - width) <= 4)
