# What the platforms share. scripts/check-platforms gives root, store, results and platform.
# A platform's script defines `python`, which runs its interpreter, and then calls `check`.

own=$store/$platform  # kept between runs
work=$(mktemp -d)
host_python=$root/.venv/bin/python
started=()
test_options=()
mkdir -p "$own"
cd "$work"
unset PYTHONPATH WAYLAND_DISPLAY
export XDG_CONFIG_HOME=$work/config XDG_DATA_HOME=$work/data XDG_STATE_HOME=$work/state

stop() { :; }
trap 'stop; [ ${#started[@]} = 0 ] || kill "${started[@]}" 2>/dev/null; wait; rm -rf "$work"' EXIT

# check TITLE COMMAND...: notes the outcome, and goes on.
check() {
  local title=$1 outcome=ok
  shift
  echo "== $platform: $title"
  "$@" || outcome=FAILED
  printf '%-8s %-7s %s\n' "$platform" $outcome "$title" >>"$results"
}

# prepare FOLDER FUNCTION [FILE...]: has FUNCTION make FOLDER, unless it did before from the same FILEs.
prepare() {
  local folder=$1 make=$2 stamp
  shift 2
  stamp=$({ declare -f "$make"; cat /dev/null "$@"; } | cksum)
  if [ "$(cat "$folder.ready" 2>/dev/null)" != "$stamp" ]; then
    echo "== $platform: making $folder"
    rm -rf "$folder" "$folder.ready"
    "$make" "$folder"
    echo "$stamp" >"$folder.ready"
  fi
}

# unpack FOLDER PACKAGE...: Debian's packages and what they lack here. Installing them could upgrade Mesa.
unpack() {
  local folder=$1 lacking package
  shift
  lacking=$(apt-get install --simulate --no-install-recommends "$@" | awk '$1 == "Inst" && $3 !~ /^\[/ { print $2 }')
  mkdir -p "$folder" "$work/debs"
  (cd "$work/debs" && apt-get download -qq $(printf '%s\n' "$@" $lacking | sort -u))
  for package in "$work"/debs/*.deb; do dpkg-deb --extract "$package" "$folder"; done
  rm -r "$work/debs"
}

conda_forge() { micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"; }

# Unlike pip, uv can resolve for another system, and to the least versions.
make_uv() { "$host_python" -m venv "$1" && "$1/bin/python" -m pip install --quiet uv; }
uv() {
  prepare "$store/uv" make_uv >&2
  UV_CACHE_DIR=$store/uv-cache "$store/uv/bin/uv" --quiet "$@"
}

# Builds the working tree, away from the checkout, and prints the wheel's name.
wheel() {
  mkdir "$work/source"
  (cd "$root" && cp -R app gl shaders resources pyproject.toml README.md "$work/source")
  "$host_python" -m build --wheel --no-isolation "$work/source" >"$work/build.log" 2>&1 ||
    { cat "$work/build.log" >&2; return 1; }
  echo "$work"/source/dist/*.whl
}

# Prints the tests' requirements, less the linters.
test_tools() { grep -vE '^(import-linter|mypy|pyright|ruff)\b' "$root/tests/requirements.txt"; }

# wait_for TEST...: for up to a minute.
wait_for() {
  for _ in $(seq 600); do "$@" && return; sleep 0.1; done
  echo "Gave up waiting for: $*" >&2
  return 1
}

start_xvfb() {
  Xvfb -displayfd 3 -screen 0 "${1:-1920x1200}x24" -nolisten tcp -noreset 3>"$work/display" 2>/dev/null &
  started+=($!)
  wait_for test -s "$work/display"
  DISPLAY=:$(cat "$work/display")
  export DISPLAY
}

with_opengl() { MESA_GL_VERSION_OVERRIDE=$1 MESA_GLSL_VERSION_OVERRIDE=${1/./}0 "${@:2}"; }
main_job() { python "$root/scripts/platforms/main_job.py" "$@"; }
self_test() { python "$root/main.py" doctor --self-test; }
tests() { (cd "$root" && python -m pytest --quiet --tb=short -p no:cacheprovider -o faulthandler_timeout=300 "${test_options[@]}" "$@"); }

# Given pytest's arguments, it runs those tests and ends the script.
only_if_asked() {
  [ $# -gt 0 ] || return 0
  check "pytest $*" tests "$@"
  exit
}
