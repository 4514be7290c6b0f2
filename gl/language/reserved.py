"""The names that mean something built in even where a user has a file of that name.

They are those of the first release, and the lists never grow. Every later name yields to the user's own,
which may have been there first.
"""

_STAGES = (
    "asinh aspect bilateral blend box clahe clamp closing contours curvature deconvolve difference dilate "
    "dog erode exposure expression frangi gaussian gradient hillshade laplacian layer_difference "
    "layer_gaussian local_relief local_std log mask median nlm opening openness power project "
    "rolling_ball scale set_channel sky_view slope srgb threshold tonemap tophat unsharp "
)
_INCLUDES = (
    "blur colour_spaces derivative either gradients horizon horn maths moments morphology nodata sampling "
    "selection spans "
)

STAGES = frozenset(_STAGES.split())
INCLUDES = frozenset(f"{name}.glsl" for name in _INCLUDES.split())
PRESETS = frozenset({"deep_sky", "hdr", "micrograph", "relief"})
