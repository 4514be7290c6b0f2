# Whether the README's two installs need no compiler on other computers. It resolves them, and runs nothing.
. "$root/scripts/platforms/common.sh"

# resolves TARGET SYSTEM MACHINE RELEASE MACOS PYTHON...
resolves() {
  local kind version status=0
  for kind in tested all; do
    "$host_python" "$root/scripts/platforms/requirements.py" $kind "$2" "$3" "$4" >wanted.txt
    for version in "${@:6}"; do
      MACOSX_DEPLOYMENT_TARGET=$5 uv pip compile --python "$host_python" --python-platform "$1" \
        --python-version "$version" --only-binary :all: wanted.txt >/dev/null || status=1
    done
  done
  return $status
}

older=(3.11 3.12 3.13)
check 'Windows, Python 3.11 to 3.14' resolves x86_64-pc-windows-msvc win32 AMD64 11 '' "${older[@]}" 3.14
check 'Linux, Python 3.11 to 3.14' resolves x86_64-manylinux_2_35 linux x86_64 6.1.0 '' "${older[@]}" 3.14
for macos in 13 14 15; do
  darwin=$((macos + 9)).6.0
  # moderngl has no wheel for Python 3.14 on Intel, nor has rasterio on macOS 13.
  pythons=("${older[@]}")
  check "macOS $macos on Intel, Python 3.11 to 3.13" \
    resolves x86_64-apple-darwin darwin x86_64 $darwin $macos.0 "${pythons[@]}"
  [ $macos = 13 ] || pythons+=(3.14)
  check "macOS $macos on Apple silicon, Python 3.11 to ${pythons[-1]}" \
    resolves aarch64-apple-darwin darwin arm64 $darwin $macos.0 "${pythons[@]}"
done
