# Part of `dev`: the tests of a build for another platform.

# Prints the prefix of that platform's own Python.
platform_python() {
  local -A subdirs=([linux-aarch64]=linux-aarch64 [windows-x86_64]=win-64)
  CONDA_SUBDIR=${subdirs[$platform]} CONDA_OVERRIDE_GLIBC=2.28 \
    cached "python-$platform" create tests/platforms/python.yml
}

# unit_tests EMULATOR...: in as many shards as there are cores.
unit_tests() {
  seq 0 $(($(nproc) - 1)) | GTEST_TOTAL_SHARDS=$(nproc) xargs -P0 -I{} \
    env GTEST_SHARD_INDEX={} "$@" "$built"/bin/regraft-tests* --gtest_brief=1
}

# Makes the packages, and runs them and the unit tests under the emulator.
test_emulated() {
  local files archive folder=$root/build-$platform/trial score=../shared/tools/score.py
  (platform= && build regraft-cli) # Results are compared with this machine's.
  files=$(package)
  archive=$(grep -v '\.whl$' <<<"$files")
  build regraft-tests
  use_tools

  rm -rf "$folder"
  python -c 'import shutil, sys; shutil.unpack_archive(*sys.argv[1:])' "$archive" "$folder/un dossier à moi"
  cp "$built/emulate" "$folder"
  printf '#!/usr/bin/env bash\nexec %q %q "$@"\n' "$folder/emulate" "$folder"/*/*/bin/regraft* >"$folder/regraft"
  chmod +x "$folder/regraft"
  # Wine takes seconds to start, unless a program of its runs. This one ends with our pipe.
  [ "$platform" != windows-x86_64 ] || exec 3> >("$folder/emulate" cmd >/dev/null 2>&1)
  REGRAFT_PLATFORM_PYTHON=$(platform_python) REGRAFT_PLATFORM_WHEEL=$root/$(grep '\.whl$' <<<"$files") \
    REGRAFT_PROGRAM=$folder/regraft python -m pytest --quiet tests/platforms "$@"
  # Neither emulator enforces a limit on memory. On Arm no division crashes, and the runtime's
  # Softmax makes infinities of a hidden row, which spoils the originals of two rules' examples.
  local left_out='Worker.KeepsToItsMemory*'
  [ "$platform" != linux-aarch64 ] || left_out+=':Worker.StartsAnother*:*/attention:*/nan_guard_from_mask'
  GTEST_FILTER=-$left_out unit_tests "$folder/emulate"
  if [ -e "$score" ]; then python "$score" traps --regraft "$folder/regraft"; fi
}

# The build with libc++ runs here as it is, so the usual tests of files and processes fit it.
test_libcxx() {
  platform= use_package
  build regraft-cli regraft-tests
  # Plain POSIX cannot tell the memory in use, and so sets no close limit on it.
  GTEST_FILTER='-Worker.KeepsToItsMemory*' unit_tests
  REGRAFT_PROGRAM=$root/$built/bin/regraft python -m pytest --quiet --numprocesses=auto \
    tests/graph/{execute,io} tests/frontends/cli tests/verify/test_runtimes.py "$@"
}
