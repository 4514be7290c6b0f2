"""Wrote this folder, but for library/. It runs against release af00510 only: see ../README.md."""

import json
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
import released
import tifffile
from astropy.io import fits
from PySide6.QtCore import Qt
from rasters import terrain

import floatscope
from floatscope import formats, shaders
from floatscope.gl.language import library
from floatscope.recipe import compose, dumps, files, load_recipe
from floatscope.ui.application import application
from floatscope.ui.window import MainWindow

SHAPE = (22, 27)
SQUARES = {"box": 7, "local_std": 7, "median": 5, "closing": 3, "dilate": 5, "erode": 5, "opening": 3}
VALUES = {name: f"size={size}" for name, size in SQUARES.items()} | {
    "clahe": "clip_limit=20,tiles=2,low=-16,high=15.875",  # the input lies on its levels
    "dog": "low_sigma=0.8,high_sigma=2",
    "frangi": "sigma=1.5,beta=0.7,gamma=0.4,black_ridges=false",
    "gaussian": "sigma=1.3",
    "gradient": "sigma=1.4",
    "unsharp": "sigma=1.3,amount=0.7",
    "bilateral": "sigma_spatial=1.2,sigma_color=2.5",
    "deconvolve": "sigma=1.1,num_iter=4",
    "nlm": "patch_size=3,patch_distance=2,h=1.5,sigma=0.3",
    "rolling_ball": "radius=4.5,z_scale=2",
    "tophat": "size=7",
    "contours": "interval=3,base=0.5",
    "hillshade": "azimuth=100,altitude=35,z_factor=2",
    "local_relief": "radius=3",
    "openness": "directions=7,radius=4",
    "sky_view": "directions=7,radius=4",
    "slope": "z_factor=1.5",
    "layer_difference": "reference=1",
    "layer_gaussian": "sigma=0.7",
    "asinh": "scale=2,offset=1",
    "blend": "opacity=0.7,other=dilate",
    "clamp": "min=-3,max=4.5",
    "difference": "other=dilate",
    "expression": "formula=sqrt(v + 2.0) * w + 0.1 * x - y / 4.0,other=dilate",
    "log": "offset=3",
    "mask": "min=-3,max=4.5",
    "power": "exponent=1.5",
    "scale": "factor=-3.3,offset=7",
    "threshold": "level=1.5",
    "exposure": "stops=1.5",
    "set_channel": "value=0.25",
}
DISPLAY = """[display]
colormap = "gray"
reverse = true
stretch = "gamma"
gamma = 0.8
range = "-9,11"
per_layer = true
reduction = "max"
nodata = "#102030"
mark_infinite = false
mark_clipped = true
"""
CHAIN = """version = 1
[[stage]]
use = "median"
name = "calm"
[[stage]]
use = "log"
bypass = true
[[stage]]
use = "gaussian"
input = "source"
parameters = { sigma = 1.3 }
[[stage]]
use = "blend"
other = "calm"
parameters = { mode = "max", opacity = 0.7 }
"""
COMPOSITE = """version = 1
[display]
composite = [
    { colour = "#ff00ff", range = "-8,9" },
    { colour = "#00ff00", range = "5%,95%" },
    { colour = "#0080ff", range = "minmax", shown = false },
]
"""
OWN = """// Lifts by σ & "quotes", 100% 'verbatim' \\ here.
// halo: 1
#include "parts/lift.glsl"
#include <gradients.glsl>
uniform float gain = 1.0; // min=0 max=9
float process(ivec2 p) { return valid(at(p)) ? lifted(at(p)) + gain * laplace(p) : at(p); }
"""
results = {}


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=1) + "\n"
    Path(name).write_text(text, encoding="utf-8")


def inputs():
    """In eighths, so that differences are exact."""
    stack = np.clip(np.round(5 * (terrain((3, *SHAPE)) - 300)) / 8, -16, 15.875)
    stack[:, 8:11, 5:8] = stack[:, 0, 20] = stack[0, 15, 17] = stack[1, 4, 12] = np.nan
    ground, colour = stack[0], np.random.default_rng(0).integers(0, 65, (6, 8, 3)).astype("f4") / 64
    colour[2, 3], colour[4, 1] = np.nan, 1 / 512
    place = rasterio.Affine(2, 0, 5e5, 0, -3, 5e6)
    with rasterio.open(
        "inputs/dem.tif", "w", "GTiff", *SHAPE[::-1], 1, "EPSG:32633", place, "float32"
    ) as file:
        file.write(ground, 1)
    tifffile.imwrite("inputs/colour.tif", colour, photometric="rgb")
    for name, axes in (("stack", "ZYX"), ("channels", "CYX")):
        scale = {"resolution": (4, 2), "metadata": {"axes": axes, "unit": "um", "spacing": 1.5}}
        tifffile.imwrite(f"inputs/{name}.tif", stack[:, 2:14, 3:17], imagej=True, **scale)
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 83.5, "CRVAL2": -5.25, "CRPIX1": 9.0}
    cards |= {"CRPIX2": 7.0, "CDELT1": -0.001, "CDELT2": 0.001}
    fits.writeto("inputs/sky.fits", ground, fits.Header(cards), overwrite=True)
    vertices = np.array([(0, 0, 0), (9, 0, 1), (9, 7, 0), (0, 7, 0.5), (4, 3, 2)], float)
    faces = [(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)]
    np.savez("inputs/mesh.npz", vertices=vertices, faces=faces, heat=np.ones(5), stress=[0, 1, 3, 2, 2.5])


def stages():
    """A step for each stage, and one more for each of its other choices and switches."""
    specs, steps = [], {}
    for name, stage in sorted(library.built_ins().items(), key=lambda item: item[0] != "dilate"):
        given = VALUES.get(name, "")
        others = {name: ""}
        for one in stage.parameters.values():
            for value in one.choices or [str(not one.default).lower()] * (one.kind == "bool"):
                if value != one.default and f"{one.name}=" not in given and one.name != "keep_holes":
                    others[f"{name}_{value if one.choices else one.name}"] = f"{one.name}={value}"
        for label, more in others.items():
            specs.append(",".join(filter(None, [f"{name}:name={label},input=source", given, more])))
            steps[label] = {"stack": "stack.tif", "colour": "colour.tif"}.get(stage.group, "dem.tif")
    write("every_stage.toml", dumps(compose(None, specs)))
    for label, source in steps.items():
        results[f"step/{label}"] = released.step_result(label, source)
    automatic = [
        name for name, one in library.built_ins().items() if any(p.auto for p in one.parameters.values())
    ]
    presets = {"relief": "dem.tif", "micrograph": "dem.tif", "deep_sky": "dem.tif", "hdr": "colour.tif"}
    for name, source in presets.items():
        results[f"preset/{name}"] = floatscope.process(f"inputs/{source}", recipe=name)
        write(f"presets/{name}.toml", released.rewritten(source, recipe=name))
    write("automatic.toml", released.rewritten("dem.tif", *(f"{name}:input=source" for name in automatic)))
    return {"steps": steps, "presets": presets}


def own_stages():
    for kind in ("examples", "templates"):
        shutil.copytree(shaders.ROOT / kind, kind, dirs_exist_ok=True)
    page = (released.FOLDER.parents[3] / "docs/writing-a-stage.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)```glsl\n(.*?)```", page)
    for name, text in zip(("contrast", "triangle", "swap", "rows"), blocks, strict=True):
        write(f"manual/{name}.glsl", text)
    given = {"per_pixel": "gain=2", "compute_shader": "gain=2", "saturate_red": "amount=0.5"}
    given |= {"colour": "tint=(1,0.5,0.8)", "uses_sampling": "shift=(0.75,-1.375)"}
    sources = dict.fromkeys(("colour", "saturate_red", "swap", "uses_colour_spaces"), "colour.tif")
    cases = {}
    for kind in ("examples", "templates", "manual", "library"):
        for path in sorted(Path(kind).glob("*.glsl")):
            calls = re.search(r"int call = 0; // choices=(.*)", path.read_text(encoding="utf-8"))
            for call in [f"call={one}" for one in calls[1].split(",")] if calls else [""]:
                spec = f"{path}:{','.join(filter(None, [call, given.get(path.stem)]))}".rstrip(":")
                case = {"input": (sources | {"uses_names": "stack.tif"}).get(path.stem, "dem.tif")}
                case["buffers"] = {"weights": list(range(SHAPE[1]))} if path.stem == "rows" else {}
                if path.stem == "rows":
                    case["input"] = "whole.npy"
                    np.save("inputs/whole.npy", np.nan_to_num(floatscope.load("inputs/dem.tif"))[:5])
                done = floatscope.submit(f"inputs/{case['input']}", spec, buffers=case["buffers"]).result()
                results[f"own/{spec}"] = done.values
                results.update({f"buffer/{spec}/{name}": held for name, held in done.buffers.items()})
                cases[spec] = case | {"filled": list(done.buffers)}
    return {"own": cases}


def exports():
    write("home/config/floatscope/stages/lift.glsl", OWN)
    write("home/config/floatscope/stages/parts/lift.glsl", "float lifted(float v) { return v + 0.5; }\n")
    own = dumps(compose(CHAIN + DISPLAY, ["home/config/floatscope/stages/lift.glsl:gain=0.25"]))
    plain = CHAIN + '[display]\ncolormap = "gray"\nrange = "2%,98%"\n'
    view = "size=28,spin=21,turn=10,tilt=24,perspective=30,distance=1.1,value=stress"
    listed = {
        **dict.fromkeys(("own.png", "own.jpg", "own.tif", "own.h5", "own.exr"), ("dem.tif", own, {})),
        "own.fits": ("sky.fits", own, {}),
        "geo.tif": ("dem.tif", plain, {}),
        "geo_picture.tif": ("dem.tif", plain, {"picture": True}),
        "deep.png": ("dem.tif", plain, {"bits": 16}),
        "viridis.png": ("sky.fits", plain.replace("gray", "viridis"), {}),
        **dict.fromkeys(("imagej.tif", "stack.ome.tif", "stack.nxs", "stack.exr"), ("stack.tif", plain, {})),
        "stack.fits": ("stack.tif", plain, {}),
        "colour.exr": ("colour.tif", plain, {}),
        "colour.tif": ("colour.tif", plain, {}),
        "channel.png": ("colour.tif", plain + "channel = 1\n", {}),
        "composite.png": ("channels.tif", COMPOSITE, {}),
        "mesh.tif": ("mesh.npz", dumps(compose(None, ["scale:factor=2"], mesh=view)), {}),
    }
    cases = {}
    for name, (source, recipe, options) in listed.items():
        path = Path("exports", name)
        floatscope.export(f"inputs/{source}", path, recipe=recipe, **options)
        write(f"{path}.toml", formats.embedded_recipe(path))
        results[f"export/{name}"] = np.asarray(floatscope.load(path))
        cases[name] = {"input": source, "options": options, "place": released.place(path)}
    return {"exports": cases}


def window(home):
    """Works a real window, and keeps what it leaves. Paths become {home}."""
    app, main = application(), MainWindow()

    def wait():
        for _ in range(100):
            app.processEvents()
            time.sleep(0.01)
        while not main.is_settled():
            app.processEvents()

    def keep(path, name=None):
        text = path.read_text(encoding="utf-8").replace(str(home), "{home}")
        write(name or Path("home", path.relative_to(home)), text)

    shutil.copytree("home/config", home / "config")
    main.session.resume()
    main.show()
    for name in ("stack.tif", "dem.tif"):
        main.opening.open_path(Path(shutil.copy(f"inputs/{name}", home)))
        wait()
    bench = main.workbench
    for name, stage in library.built_ins().items():
        bench._copy(stage).save(Path(f"copies/my_{name}.glsl"))
    main.recipe_files.load(Path("exports/own.png"))
    main.recipe_files.save(files.user_presets_folder() / "My look.toml")
    keep(files.user_presets_folder() / "My look.toml")
    main.document.edit_steps(load_recipe("exports/own.png").steps[:-1])
    wait()
    keep(home / "state/floatscope/recipe.json", "recipe_after_crash.json")
    bench.new_stage()
    bench.sheet.editor.appendPlainText("// Never saved: σ")
    main.recipe_files.add_stage(home / "config/floatscope/stages/lift.glsl")
    wait()
    bench.edit_step(len(main.document.recipe.steps) - 1)
    bench.sheet.editor.appendPlainText("// Changed since it was saved")
    wait()
    bench.hide()
    main.resize(1210, 650)
    main.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, main._docks[0])
    main.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, main._docks[1])
    main.resizeDocks(main._docks, [350, 310], Qt.Orientation.Horizontal)
    main.set_theme("light")
    wait()
    switches = ("Performance", "Colour Bar and Scale Bar", "Pixel Values", "Side Panels")
    for name in switches:
        main.commands[name].trigger()
    wait()
    main.close()
    for path in (home / "state").rglob("*.json"):
        keep(path)


def interface():
    viewer = floatscope.view(np.zeros((2, 2)), block=False)
    viewer.close()
    methods = [name for name in vars(type(viewer)) if name[0] != "_" and callable(getattr(viewer, name))]
    functions = [name for name in floatscope.__all__ if name.islower()]
    stages = released.json_of("stages")
    return {
        "names": floatscope.__all__,
        "functions": {name: released.signature(getattr(floatscope, name)) for name in functions},
        "handle": {name: released.signature(getattr(viewer, name)) for name in methods},
        "flags": {name: released.flags(name) for name in ("", "render", "info", "stages", "bench", "doctor")},
        "stages": {one["name"]: released.without_prose(one) for one in stages if one["group"] != "user"},
        "json": {
            name: released.outline(released.json_of(*words)) for name, words in released.REPORTS.items()
        },
    }


if __name__ == "__main__":
    os.chdir(released.FOLDER)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=f"{home}/config", XDG_STATE_HOME=f"{home}/state")
        for folder in ("inputs", "exports", "copies"):
            Path(folder).mkdir()
        inputs()
        write("cases.json", stages() | own_stages() | exports())
        np.savez_compressed("results.npz", **results)
        window(Path(home))
        write("interface.json", interface())
