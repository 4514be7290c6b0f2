# Debian's weston, with no X server for the window to fall back on.
. "$root/scripts/platforms/common.sh"

make_weston() { unpack "$1" weston; }
prepare "$own/weston" make_weston

export XDG_RUNTIME_DIR=$work/run QT_QPA_PLATFORM=wayland FLOATSCOPE_TEST_DISPLAY=1
mkdir -m 700 "$XDG_RUNTIME_DIR"
libraries=$own/weston/usr/lib/x86_64-linux-gnu

# start_weston NAME OUTPUT_SECTIONS OPTION...
start_weston() {
  local name=$1 modules='' module
  for module in "$libraries"/{libweston-*,weston}/*.so; do modules+="${module##*/}=$module;"; done
  printf '[core]\nidle-time=0\n[shell]\nclient=%s\n[input-method]\npath=\n%b' \
    "$libraries/weston-desktop-shell" "$2" >"$name.ini"
  LD_LIBRARY_PATH=$libraries:$libraries/weston WESTON_MODULE_MAP=$modules \
    WESTON_DATA_DIR=$own/weston/usr/share/weston \
    "$own/weston/usr/bin/weston" --config="$work/$name.ini" --socket="$name" "${@:3}" >"$name.log" 2>&1 &
  started+=($!)
  wait_for test -S "$XDG_RUNTIME_DIR/$name"
  export WAYLAND_DISPLAY=$name
}

python() { env -u DISPLAY LD_LIBRARY_PATH="$libraries" "$host_python" "$@"; }  # Qt needs Wayland's too

# Inside an X server weston has a keyboard, without which no window is ever active.
start_xvfb 4400x2000
start_weston one '[output]\nname=X1\nmode=1920x1200\n' --backend=x11-backend.so --use-pixman

# Under Wayland a program can neither read the screen nor, as the stress run must, activate its own window.
test_options=(--deselect tests/app/ui/test_dragging.py::test_all_that_shows_a_value_follows_a_drag)
test_options+=(--deselect tests/app/ui/test_stress.py::test_random_actions_end_on_the_picture_that_render_gives)

only_if_asked "$@"
check 'main job' main_job
check 'main job with OpenGL 4.1' with_opengl 4.1 main_job
check 'main job with OpenGL 4.2' with_opengl 4.2 main_job
check 'self-test' self_test
check 'tests of the window' tests tests/app/ui tests/gl/test_{resets,gpus}.py

screens='[output]\nname=X1\nmode=1500x950\nscale=1\n[output]\nname=X2\nmode=1500x950\nscale=2\n'
start_weston two "$screens" --backend=x11-backend.so --use-pixman --output-count=2
outputs() { sed -n 's/.*x11 output .* window id \([0-9]*\).*/\1/p' two.log; }
has_both() { [ "$(outputs | wc -l)" = 2 ]; }
wait_for has_both
check 'a move to a screen of another scale' \
  env LD_LIBRARY_PATH="$libraries" "$host_python" "$root/scripts/platforms/two_screens.py" "$(outputs | head -1)"
