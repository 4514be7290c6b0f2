"""The paint card, its legend and its readout, and the gallery of presets."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QScrollArea
from rasters import terrain

import floatscope
from floatscope.gl import Range
from floatscope.recipe import presets
from floatscope.recipe.files import user_presets_folder

RAMP = np.tile(np.arange(-20, 81, dtype=np.float32), (40, 1))


def painting(user, *specs):
    user.show(RAMP, *specs)
    card = user.window.chain.cards[-1]
    user.until(lambda: card.controls["range"].histogram)
    return card, card.controls["range"]


def test_a_range_follows_its_sliders_its_fields_and_its_rule(user):
    _, control = painting(user, "paint:colormap=gray,range=0,50")
    assert (user.gray_at(30, 5), user.legend_ends()) == (51, (0, 50))
    user.type(control.ends[1].field, "20")
    assert (user.gray_at(30, 5), user.legend_ends()) == (128, (0, 20))
    seen = []
    user.slide(control.ends[1].slider, 0.4, 0.6, 0.9, between=lambda: seen.append(user.gray_at(30, 5)))
    assert 128 > seen[0] > seen[1] > 30
    user.window.document.undo()  # the whole drag
    assert user.recipe.steps[0].value("range") == "0,20"
    user.type(control.ends[0].field, "10%")
    user.settle()
    assert (control.mode.value, user.legend_ends()) == ("percentile", (-10, 80))
    user.choose(control.mode, "Symmetric")
    assert user.gray_at(20, 5) == 128
    user.until(lambda: control.ends[0].field.text() == "-80")
    user.slide(control.ends[1].slider, 0.99, 0.7)
    ends = Range.parse(user.recipe.steps[0].value("range"))
    assert 0 < ends.high == -ends.low < 70


def test_a_wrong_end_is_refused_on_the_card(user):
    card, control = painting(user, "paint:range=0,50")
    user.type(control.ends[0].field, "60")
    assert "falls" in card.error.text()
    assert (control.ends[0].field.text(), user.recipe.steps[0].value("range")) == ("0", "0,50")


def test_the_histogram_is_of_the_input_and_its_lines_set_the_range(user):
    _, control = painting(user, "scale:factor=10", "paint:range=minmax")
    histogram = control.histogram
    user.until(lambda: histogram.axis)
    assert (histogram.axis.edges[0], histogram.axis.edges[-1]) == (-200, 800)
    view = histogram.plot.getViewBox()
    start, stop = (histogram.plot.mapFromScene(view.mapViewToScene(QPointF(x, 0.4))) for x in (1, 0.5))
    QTest.mouseMove(histogram.plot.viewport(), start)
    user.drag(histogram.plot.viewport(), start, (start + stop) / 2, stop)
    assert Range.parse(user.recipe.steps[1].value("range")).high == pytest.approx(300, abs=15)


def test_blending_is_offered_once_something_lies_under_the_paint(user):
    card, _ = painting(user, "threshold:level=50", "paint:colormap=red,transparent=low")
    assert [name for name, one in card.controls.items() if one.isVisible()] == [
        "range",
        "stretch",
        "colormap",
        "reverse",
    ]
    user.choose(card.ports["under"], "source")
    assert card.controls["opacity"].isVisible()
    assert (user.colour_at(90, 5), user.gray_at(50, 5)) == ((255, 0, 0), 128)
    user.choose(card.controls["colormap"].choice, "green")
    assert user.colour_at(90, 5)[0] == 0
    user.choose(card.ports["under"], "nothing")
    assert user.colour_at(50, 5) == (0, 0, 0)


def test_the_legend_and_the_readout_give_what_lies_under_the_paint(user):
    chain = (
        "slope",
        "paint:range=0,60,name=base",
        "scale:input=source,factor=2,name=twice",
        "paint:under=base",
        "flip:direction=horizontal",
    )
    user.show(RAMP, *chain)
    assert [(bar.title, bar.unit) for bar in user.window.legend.bars] == [("slope", "deg"), ("twice", "")]
    assert [text for _, text in user.window.legend.ticks()] == [*map(str, range(0, 70, 10))]
    source, result = user.readout(10, 5)
    assert source.startswith("source 70")
    assert result.startswith("slope 45")
    assert result.endswith("deg   twice 140")
    assert not user.window.display.range_mode.isVisible()
    user.until(lambda: not user.window.chain.cards[3].controls["under_range"].isVisible())


def test_presets_are_chosen_from_thumbnails_of_the_data(user):
    user_presets_folder().mkdir(parents=True)
    (user_presets_folder() / "deep.toml").write_text('version = 1\n[[stage]]\nuse = "project"\n')
    heights = terrain((40, 600))
    heights[:, :200] = np.nan
    user.show(heights)
    user.click(user.window.chain.presets_button)
    gallery = QApplication.activePopupWidget()
    user.until(lambda: len(gallery.pictures) == len(presets()))
    assert gallery.pictures.pop("deep") is None
    assert gallery.pictures.pop("wind") is None, "it lacks its input"
    assert "across layers" in gallery.list.item(len(presets()) - 1).toolTip()
    for pixels in gallery.pictures.values():
        assert (pixels[..., 3] == np.where(np.arange(150) < 50, 0, 255)).all()
    assert len({pixels.tobytes() for pixels in gallery.pictures.values()}) == len(gallery.pictures)
    gallery.hide()
    user.choose_preset("tinted_relief")
    assert [step.stage.name for step in user.recipe.steps] == ["hillshade", "paint"]


def test_a_preset_can_follow_the_stages(user):
    heights = terrain((40, 60))
    heights[10:20, 10:20] = np.nan
    user.show(heights, "fill_holes")
    user.click(user.window.chain.presets_button)
    gallery = QApplication.activePopupWidget()
    user.click(gallery.after)
    user.until(lambda: "tinted_relief" in gallery.pictures)
    assert gallery.pictures["tinted_relief"][..., 3].all()
    (item,) = gallery.list.findItems("tinted_relief", Qt.MatchFlag.MatchExactly)
    gallery.list.scrollToItem(item)
    place = gallery.list.visualItemRect(item).center()
    QTest.mouseClick(gallery.list.viewport(), Qt.MouseButton.LeftButton, pos=place)
    expected = floatscope.process(floatscope.process(heights, "fill_holes"), recipe="tinted_relief")
    assert user.colour_at(15, 15) == pytest.approx(255 * expected[15, 15], abs=1)
    user.press("Ctrl+Z")
    assert [step.stage.name for step in user.recipe.steps] == ["fill_holes"]


def test_the_cards_of_a_branching_chain_fit_their_panel(user):
    user.show(RAMP, "gaussian:name=a", "paint:name=b", "contours:input=a", "paint:input=source,under=b")
    chain = user.window.chain
    viewport = chain.findChild(QScrollArea).viewport()
    assert all(card.mapTo(viewport, card.rect().topRight()).x() < viewport.width() for card in chain.cards)


def test_lines_have_no_colour_bar(user):
    user.show(RAMP, "paint:name=tint", "contours:input=source", "paint:under=tint,transparent=fade")
    assert [bar.title for bar in user.window.legend.bars] == [""]


def test_many_bars_take_further_rows_and_the_sources_is_named(user):
    user.show(RAMP, "paint:name=p0")
    legend = user.window.legend
    height = legend.height()
    further = ((f"scale:input=source,name=s{n}", f"paint:name=p{n},under=p{n - 1}") for n in range(1, 5))
    user.show(RAMP / 7, "paint:name=p0", *(spec for pair in further for spec in pair))
    assert [legend.caption(index) for index in range(5)] == ["source", "s1", "s2", "s3", "s4"]
    assert legend.height() > 1.5 * height
    lower = user.array(legend.grab().toImage())[height:, :, :3].astype(int)
    assert (np.abs(lower - (253, 231, 37)).max(axis=2) < 12).any()  # the end of viridis
    assert user.readout(10, 5)[1] == "s1 -1.429   s2 -1.429   s3 -1.429   s4 -1.429"


def test_on_a_stack_the_card_shows_the_range_of_all_layers(user):
    user.show(np.stack([RAMP, RAMP + 100]), "paint:range=minmax")
    control = user.window.chain.cards[0].controls["range"]
    user.until(lambda: control.histogram)
    colour = user.colour_at(50, 5)
    user.choose(control.mode, "Numbers")
    assert (user.colour_at(50, 5), user.legend_ends()) == (colour, (-20, 180))
