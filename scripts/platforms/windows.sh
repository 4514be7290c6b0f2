# Windows' own Python and wheels, under Debian's Wine.
. "$root/scripts/platforms/common.sh"

make_wine() {
  unpack "$1" wine wine64 libz-mingw-w64
  sed -i "s#=/usr/lib/wine#=$1/usr/lib/wine#" "$1/usr/lib/wine/wineserver"
  cp "$1/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$1/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/"
  # Libraries in Rust import this one function, which Wine 8 has only under an older name.
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/random.def"
  ld -m i386pep --shared --entry 0 "$work/random.def" -o "$1/bcryptprimitives.dll"
}

make_python() {
  conda_forge "$1" --platform win-64 python=3.11
  # Later releases of Qt link to Windows' own ICU, which Wine 8 lacks.
  echo PySide6-Essentials==6.9.3 >"$work/overrides.txt"
  { grep '^[A-Za-z]' "$root/requirements.txt"; test_tools; } >"$work/wanted.txt"
  local install=(pip install --python "$host_python" --python-platform windows --python-version 3.11)
  uv "${install[@]}" --target "$1/Lib/site-packages" --only-binary :all: --overrides "$work/overrides.txt" \
    --requirements "$work/wanted.txt" --requirements "$root/pyproject.toml" --all-extras pip
  uv "${install[@]}" --target "$1/Lib/site-packages" --no-deps rvt-py==2.2.3
  cp "$root/scripts/platforms/wine_site.py" "$1/Lib/site-packages/sitecustomize.py"
}

prepare "$own/wine" make_wine
prepare "$own/python" make_python "$root"/{requirements.txt,tests/requirements.txt,scripts/platforms/wine_site.py}
built=$(wheel)
start_xvfb

export WINEPREFIX=$own/prefix WINEDEBUG=-all
export WINELOADER=$own/wine/usr/lib/wine/wine64 WINESERVER=$own/wine/usr/lib/wine/wineserver64
WINEPATH="Z:$own/python/Library/bin;Z:$own/python/Scripts"
export WINEPATH=${WINEPATH//\//\\}
# No dialogs, and Microsoft's C runtime, which comes with this Python: NumPy calls functions that Wine's lacks.
WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe,winedbg.exe=d;'
export WINEDLLOVERRIDES+='ucrtbase,msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1=n,b'
export QT_LOGGING_RULES='qt.qpa.*=false;default.warning=false'  # Qt complains of what Wine lacks
export LANG=C.UTF-8 LC_ALL=C.UTF-8  # Wine spells file names in the locale's encoding

# Python cannot use a terminal or a file as Wine presents them, so it gets pipes.
wine() { : | LD_LIBRARY_PATH=$own/wine/usr/lib/x86_64-linux-gnu "$WINELOADER" "$@" 2>&1 | cat; }
python() { wine "$own/python/python.exe" "$@"; }
stop() { "$WINESERVER" --kill || true; }  # ends this prefix's processes alone

mkdir -p "$WINEPREFIX"
"$WINESERVER" --persistent
LD_LIBRARY_PATH=$own/wine/usr/lib/x86_64-linux-gnu "$WINELOADER" wineboot >"$work/boot.log" 2>&1
cp "$own/wine/bcryptprimitives.dll" "$WINEPREFIX/drive_c/windows/system32/"
python -m pip install --quiet --isolated --no-index --no-deps --no-compile --force-reinstall "$built"

only_if_asked "$@"
check 'main job' main_job
check 'self-test' self_test
check 'tests of files, formats, the command line and the API' tests tests/app tests/test_docs.py --ignore tests/app/ui
check 'tests of the window' tests tests/app/ui
