# Part of `dev`: builds and packages. `$platform` is empty for this machine, or else the name of a
# file in tools/platforms/.

# wheel_tag [PLATFORM]
wheel_tag() {
  case ${1:-} in
    windows-x86_64) echo win_amd64 ;;
    linux-aarch64) echo manylinux_2_28_aarch64 ;;
    *) echo "manylinux_2_28_$(uname -m)" ;;
  esac
}

# build_in FOLDER OPTIONS... -- TARGET...: brings CMake targets up to date. Progress goes to
# standard error.
build_in() (
  folder=$root/$1 options=()
  while shift && [ "$1" != -- ]; do options+=("$1"); done
  shift
  export PATH=$prefix/bin:$PATH
  if [ "$(cat "$folder/.environment" 2>/dev/null)" != "$prefix $root" ]; then
    cmake --fresh -S "$root" -B "$folder" -G Ninja --log-level=WARNING "${options[@]}" \
      -DREGRAFT_BUILD_TESTS=ON >&2
    echo "$prefix $root" >"$folder/.environment"
  fi
  cmake --build "$folder" --target "$@" | sed '/^ninja: no work to do/d' >&2
)

# build TARGET...: into `$built`.
build() {
  prefix=$(environment)
  built=build${platform:+-$platform}
  build_in "$built" -DCMAKE_BUILD_TYPE=Release -DREGRAFT_PLATFORM="$platform" -- "$@"
}

# install_into FOLDER
install_into() {
  case $platform in
    windows-*) build regraft-cli ;;
    *) build regraft-cli regraft ;;
  esac
  "$prefix/bin/cmake" --install "$root/$built" --prefix "$1" >/dev/null
}

# build_wheel FOLDER
build_wheel() {
  use_tools
  prefix=$(environment)
  PATH=$prefix/bin:$PATH pip_in "$tools" wheel --no-deps --no-build-isolation --wheel-dir "$1" \
    --config-settings "build-dir=build-wheel${platform:+-$platform}" \
    --config-settings "cmake.define.REGRAFT_PLATFORM=$platform" "$root" >&2
}

package() {
  local name file staged=$root/build/package
  name=regraft-$(sed -n 's/^project(regraft VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")
  name+=-${platform:-linux-$(uname -m)}
  rm -rf "$staged"
  install_into "$staged/$name"
  build_wheel "$staged"
  python -m wheel tags --remove --platform-tag "$(wheel_tag "$platform")" "$staged"/*.whl >/dev/null
  case $platform in
    windows-*) python -m zipfile --create "$staged/$name.zip" "$staged/$name" ;;
    *) tar -czf "$staged/$name.tar.gz" --owner=0 --group=0 -C "$staged" "$name" ;;
  esac
  rm -r "${staged:?}/$name"
  mkdir -p "$root/dist"
  for file in "$staged"/*; do
    mv "$file" "$root/dist/"
    echo "dist/${file##*/}"
  done
}

# Puts the Python package on the PYTHONPATH.
use_package() {
  rm -rf "$root/build/python"
  build_wheel "$root/build/python"
  pip_in "$tools" install --no-deps --target "$root/build/python" "$root"/build/python/*.whl
  export PYTHONPATH=$root/build/python
}

# The folder in which Clang finds the standard library that GCC uses.
gcc_folder() { dirname "$("$prefix/bin/g++" -print-libgcc-file-name)"; }

# build_sanitized TARGET...: with Clang, which has libFuzzer. Also sets the sanitizers' options.
build_sanitized() {
  prefix=$(environment)
  use_tools
  local like_gcc=(--driver-mode=g++ --no-default-config "--gcc-install-dir=$(gcc_folder)"
    "--sysroot=$("$prefix/bin/g++" -print-sysroot)")
  build_in build-sanitize -DCMAKE_BUILD_TYPE=None -DREGRAFT_SANITIZE=ON \
    -DCMAKE_CXX_COMPILER="$tools/bin/clang" -DCMAKE_CXX_FLAGS="${like_gcc[*]}" -- "$@"
  # The libraries are not instrumented, so they would not lift the marks that their headers set.
  export ASAN_OPTIONS=allow_user_poisoning=0:detect_container_overflow=0:abort_on_error=1
  export LSAN_OPTIONS=suppressions=$root/tests/fuzz/leaks.txt:print_suppressions=0
  export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1
}
