# conda-forge's newest Mesa, through EGL and so with no window.
. "$root/scripts/platforms/common.sh"

make_mesa() {
  conda_forge "$1" 'mesalib>=26'
  printf '{"file_format_version": "1.0.0", "ICD": {"library_path": "%s"}}\n' "$1/lib/libEGL_mesa.so.0" >"$1/egl.json"
}
prepare "$own/mesa" make_mesa

python() {
  # A shader cache of its own: two versions of Mesa crash on one.
  env -u DISPLAY __EGL_VENDOR_LIBRARY_FILENAMES="$own/mesa/egl.json" LIBGL_DRIVERS_PATH="$own/mesa/lib/dri" \
    LD_PRELOAD="$own/mesa/lib/libstdc++.so.6" MESA_SHADER_CACHE_DIR="$own/cache" "$host_python" "$@"
}
is_new() { python "$root/main.py" doctor | grep -E 'version.*Mesa (2[6-9]|[3-9][0-9])'; }

test_options=(--deselect tests/gl/test_engine.py::test_where_egl_cannot_become_current_glx_serves)

only_if_asked "$@"
check 'it is the one in use' is_new
check 'main job, without the window' main_job --no-window
check 'self-test' self_test
check 'tests of the engine and the stages' tests tests/gl tests/stages
