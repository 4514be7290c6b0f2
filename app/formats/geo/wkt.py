"""The syntax of a CRS's well-known text, in versions 1 and 2 and in ESRI's dialect."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(r'\s*(?:(\w+)\s*[\[(]|([\])])|("(?:[^"]|"")*"|[^\s,"\[\]()]+)|.)', re.DOTALL)
_MAX_DEPTH = 32
_COMPOUND = ("COMPD_CS", "COMPOUNDCRS")
VERTICAL = ("VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS")


@dataclass
class Element:
    """KEYWORD[value, ..., CHILD[...], ...]. The root has no keyword. One that was not found is empty."""

    keyword: str = ""
    values: list[str] = field(default_factory=list)  # as they are written, quotes included
    children: list["Element"] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.values or self.children)

    def __str__(self) -> str:
        inside = ",".join([*self.values, *map(str, self.children)])
        return f"{self.keyword}[{inside}]" if self.keyword else inside

    @property
    def name(self) -> str:
        return self.values[0].strip('"') if self.values else ""

    def number(self, index: int = 1) -> float:
        """0 where there is no finite one."""
        try:
            number = float(self.values[index].strip('"'))
        except (IndexError, ValueError):
            return 0.0
        return number if math.isfinite(number) else 0.0

    def child(self, *keywords: str) -> "Element":
        return next((child for child in self.children if child.keyword in keywords), Element())

    def all(self, *keywords: str) -> Iterator["Element"]:
        """At any depth, outer ones first."""
        for child in self.children:
            if child.keyword in keywords:
                yield child
            yield from child.all(*keywords)

    def find(self, *keywords: str) -> "Element":
        return next(self.all(*keywords), Element())

    @property
    def height_axis(self) -> "Element":
        """Of a CRS with three axes."""
        axes = (child for child in self.children if child.keyword == "AXIS")
        return next((axis for axis in axes if axis.values[-1:] in (["up"], ["UP"])), Element())


def parse(wkt: str) -> Element:
    """As much as can be made of it: only GDAL says whether a CRS is valid."""
    open_elements = [Element()]
    for keyword, closing, value in _TOKEN.findall(wkt.strip()):
        if keyword:
            if len(open_elements) > _MAX_DEPTH:
                break
            open_elements[-1].children.append(element := Element(keyword.upper()))
            open_elements.append(element)
        elif closing and len(open_elements) > 1:
            open_elements.pop()
        elif value:
            open_elements[-1].values.append(value)
    return open_elements[0]


def crs_name(wkt: str) -> str:
    """Its EPSG code if it ends with one, or else the text itself."""
    systems = parse(wkt).children
    code = systems[0].child("AUTHORITY", "ID") if len(systems) == 1 else Element()
    return f"EPSG:{code.number():.0f}" if code.name == "EPSG" and code.number() else wkt


def horizontal(wkt: str) -> str:
    """Without a vertical CRS or an axis of height. The very same text where it has neither."""
    root = parse(wkt)
    flat = _horizontal(root)
    return wkt if flat == root else str(flat)


def _horizontal(element: Element) -> Element:
    if element.keyword == "TARGETCRS":  # of a change of datum, which says nothing of the values
        return element
    children = [child for child in element.children if child.keyword not in VERTICAL]
    if element.keyword in _COMPOUND and children:
        return _horizontal(children[0])
    if height := element.height_axis:
        children = [
            Element("CS", [*child.values[:1], "2"]) if child.keyword == "CS" else child
            for child in children
            if child is not height and child.keyword not in ("ID", "AUTHORITY")
        ]
    return Element(element.keyword, element.values, [_horizontal(child) for child in children])
