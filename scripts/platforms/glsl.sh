# The reference GLSL compiler, which refuses much that Mesa's and NVIDIA's let pass.
. "$root/scripts/platforms/common.sh"

make_glslang() { conda_forge "$1" glslang; }
prepare "$own/glslang" make_glslang
python() { "$host_python" "$@"; }
start_xvfb

accepted() {
  local file stage count=0 refused=0
  mkdir "$1"
  export MESA_SHADER_DUMP_PATH=$work/$1
  with_opengl "$1" python "$root/scripts/platforms/every_shader.py" && with_opengl "$1" main_job || return
  for file in $(grep -lE '^#version 4[13]0' "$1"/*); do  # the others are Qt's
    case ${file##*/} in CS*) stage=comp ;; FS*) stage=frag ;; GS*) stage=geom ;; *) stage=vert ;; esac
    count=$((count + 1))
    "$own/glslang/bin/glslang" --quiet -S $stage "$file" || { refused=$((refused + 1)); cp "$file" "$own"; }
  done
  echo "$count shaders, of which $refused are refused and copied to $own"
  [ $count -gt 100 ] && [ $refused = 0 ]
}

check 'every built-in shader as GLSL 4.10' accepted 4.1
check 'every built-in shader as GLSL 4.30' accepted 4.3
