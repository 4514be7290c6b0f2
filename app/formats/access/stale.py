"""The sidecars that would make GDAL, QGIS or this program take a new file for the one that it replaced."""

import os
from pathlib import Path

# After the whole name, as in dem.tif.ovr.
_OWN = (
    *(".aux.xml", ".aux", ".vat.dbf", ".vat.cpg"),
    *(f"{kind}{more}" for kind in (".ovr", ".msk") for more in ("", ".ovr", ".aux.xml")),
)
# After the stem, as in dem.prj, so that they may be another file's.
_SHARED = (".wld", ".prj", ".aux", ".rrd", ".tab", ".rpb", "_rpc.txt")
_PLACED_BY_SIDECARS = (".tif", ".tiff", ".btf", ".tf8", ".png", ".jpg", ".jpeg")
_WITHOUT_SIDECARS = (".toml", ".glsl", ".npy", ".npz", ".json", ".py", ".md", ".log", ".qml", ".qgz", ".qgs")
# LaTeX's files and tables have such names too.
_SIGNATURES = {".aux": b"EHFA_HEADER_TAG", ".tab": b'"RASTER"', ".txt": b"LINE_OFF"}


def sidecars(path: Path) -> tuple[list[Path], list[Path]]:
    """Those that belong to `path` alone, and those that it shares with another file.

    For a link, they include those of its target.
    """
    own: list[Path] = []
    shared: list[Path] = []
    for place in (path, Path(os.path.realpath(path))) if os.path.islink(path) else (path,):  # noqa: PTH114
        if found := _beside(place):
            others = _namesakes(place)
            for sidecar in found:
                mine = _claim(place, sidecar)
                (shared if any(_claim(other, sidecar) >= mine for other in others) else own).append(sidecar)
    return own, shared


def remove(path: Path, *, replaced: bool) -> list[str]:
    """Call it once `path` is written. Returns a note for each sidecar that stays and will be applied.

    Nothing is removed beside a new file, since nobody agreed to that.
    """
    own, shared = sidecars(path)
    staying = dict.fromkeys(shared, "is another file's too")
    for sidecar in own:
        if not replaced:
            staying[sidecar] = "was there before"
            continue
        try:
            sidecar.unlink(missing_ok=True)
        except OSError as error:
            staying[sidecar] = f"cannot be removed ({error.strerror})"
    return [
        f"{sidecar.name} {why}, and programs will apply it to {path.name}."
        for sidecar, why in staying.items()
        if sidecar.suffix.lower() != ".prj"  # it takes effect only with a world file
    ]


def _names(path: Path) -> list[tuple[str, str]]:
    """The start and the end of each name that a sidecar could have."""
    suffix = path.suffix.lower()
    worlds = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w")
    return [*((path.name, end) for end in _OWN), *((path.stem, end) for end in (*worlds, *_SHARED))]


def _beside(path: Path) -> list[Path]:
    """It tries names, since listing the folder for each file of a batch would take quadratic time."""
    found: dict[tuple[str, int], Path] = {}
    for start, end in _names(path)[: None if path.suffix.lower() in _PLACED_BY_SIDECARS else len(_OWN)]:
        for name in (start + end, start + end.upper(), start.lower() + end, (start + end).upper()):
            sidecar = path.with_name(name)
            try:
                if sidecar.is_file() and (start == path.name or _is_signed(sidecar)):
                    found.setdefault((name.lower(), sidecar.lstat().st_ino), sidecar)
            except OSError:  # the name is too long, or the file is not ours to read
                continue
    return list(found.values())


def _is_signed(sidecar: Path) -> bool:
    if signature := _SIGNATURES.get(sidecar.suffix.lower()):
        with sidecar.open("rb") as file:
            return signature in file.read(1024).upper()
    return True


def _namesakes(path: Path) -> list[Path]:
    """The other files with its stem that could have sidecars, and are none themselves."""
    stem = path.stem.lower()
    alike = [one for one in path.parent.iterdir() if stem in (one.stem.lower(), one.name.lower())]
    itself = [one for one in alike if one.name == path.name] or [
        one for one in alike if one.name.lower() == path.name.lower() and path.exists() and one.samefile(path)
    ]
    return [
        one
        for one in alike
        if one not in itself
        and os.path.realpath(one) != os.path.realpath(path)
        and one.is_file()
        and one.suffix.lower() not in _WITHOUT_SIDECARS
        and not any(_claim(owner, one) for owner in (path, *alike))
    ]


def _claim(path: Path, sidecar: Path) -> int:
    """2 if `sidecar` is named after `path`, 1 if it is so but for case, which GDAL ignores, and else 0."""
    fitting = (start for start, end in _names(path) if (start + end).lower() == sidecar.name.lower())
    return max((1 + sidecar.name.startswith(start) for start in fitting if path != sidecar), default=0)
