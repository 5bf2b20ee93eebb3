# Part of `dev`: the compilers, libraries and Pythons, which are fetched into the cache on first use.

# cached NAME MAKER FILE...: prints a folder of the cache, which `MAKER FOLDER FILE...` makes if need
# be. It is named after the files' contents, so clones share it and an edit takes effect by itself.
cached() (
  cd "$root"
  folder=$cache/$1-$(cat "${@:3}" | cksum | cut -d' ' -f1)
  if [ ! -e "$folder/.complete" ]; then
    echo "dev: installing ${*:3} into $folder" >&2
    rm -rf "$folder"
    mkdir -p "$cache"
    "$2" "$folder" "${@:3}" >&2 || die "could not install ${*:3}"
    touch "$folder/.complete"
  fi
  echo "$folder"
)

has() { command -v "$1" >/dev/null; }

# create PREFIX FILE: installs an environment file with the first tool that is at hand.
create() {
  if has micromamba; then
    micromamba create --yes --quiet --file "$2" --prefix "$1"
  elif has mamba; then
    mamba env create --yes --quiet --file "$2" --prefix "$1"
  elif has conda; then
    conda env create --quiet --file "$2" --prefix "$1"
  elif python3 -c 'import rattler, yaml' 2>/dev/null; then
    python3 tools/create_environment.py "$2" "$1"
  elif python3 -m pip install --quiet --upgrade --target "$cache/bootstrap" py-rattler pyyaml 2>/dev/null; then
    PYTHONPATH=$cache/bootstrap python3 tools/create_environment.py "$2" "$1"
  else
    die "install micromamba (or mamba, conda, or Python 3 with pip), then run this again"
  fi
}

# keep_licences PREFIX: our packages need these, and conda leaves them in a cache that may be cleaned.
keep_licences() {
  local record unpacked folder
  mkdir -p "$1/licences"
  for record in "$1"/conda-meta/*.json; do
    unpacked=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$record")
    for folder in "$unpacked"/{info,share}/licenses; do
      [ ! -d "$folder" ] || cp -RL "$folder/." "$1/licences/$(basename "$record" .json)"
    done
  done
}

# pip_in PREFIX COMMAND ARGS...: this may run inside a build by another pip, whose settings for
# Python must not apply.
pip_in() {
  env -u PYTHONPATH PIP_REQUIRE_VIRTUALENV=0 PIP_ROOT_USER_ACTION=ignore \
    "$1/bin/python" -I -m pip "$2" --quiet "${@:3}"
}

# install_exactly PREFIX [REQUIREMENTS...]: one file at a time, since one with hashes would make pip
# ask them of all.
install_exactly() {
  local file
  for file in "${@:2}"; do pip_in "$1" install --no-deps --requirement "$file" || return; done
}

# make_environment PREFIX FILE [REQUIREMENTS...]
make_environment() { create "$1" "$2" && keep_licences "$1" && install_exactly "$1" "${@:3}"; }

environment() { cached environment make_environment environment.yml; }

# toolchain PLATFORM
toolchain() { cached "toolchain-$1" make_environment "tools/platforms/$1.yml"; }

make_onnx() {
  pip_in "$(environment)" download --no-deps --no-binary onnx --requirement "$2" --dest "$1" &&
    tar -xf "$1"/onnx-*.tar.gz -C "$1" --strip-components=1 --no-same-owner
}

onnx_sources() { cached onnx make_onnx tools/onnx.txt; }

# Leaves the library in the folder, with its licence and notices.
make_runtime() {
  local prefix library
  prefix=$(environment) &&
    pip_in "$prefix" download --no-deps --platform "$tag" --requirement "$2" --dest "$1/wheel" &&
    "$prefix/bin/python" -I -m zipfile --extract "$1"/wheel/*.whl "$1/wheel" || return
  library=$(find "$1/wheel" -name 'libonnxruntime.so.*' -o -name onnxruntime.dll)
  chmod +x "$library" && mv "$library" "$1"/wheel/onnxruntime/{LICENSE,ThirdPartyNotices.txt} "$1" &&
    rm -r "$1/wheel"
}

# runtime [PLATFORM]: prints the path of ONNX Runtime's library.
runtime() {
  local tag folder
  tag=$(wheel_tag "$@")
  folder=$(cached "onnxruntime-$tag" make_runtime tools/runtime.txt) || exit
  echo "$folder"/*onnxruntime*
}

# Unpacks Debian's source packages, each into a folder of its name. It asks the machine's own mirror,
# and leaves the machine's lists of packages alone.
make_library_sources() {
  has apt-get || die "a build for another platform needs Debian, for its source packages"
  local mirror package
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$') || return
  mkdir -p "$1"/apt/{lists/partial,none}
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$1/apt/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$1/apt/sources.list" -o "Dir::Etc::SourceParts=$1/apt/none"
    -o "Dir::State::Lists=$1/apt/lists" -o "Dir::Cache=$1/apt" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update || return
  for package in $(sed 's/#.*//' "$2"); do
    mkdir "$1/$package" && (cd "$1/apt" && "${apt[@]}" source --only-source --download-only "$package") &&
      tar -xf "$1/apt/$package"_*.orig.tar.?z* -C "$1/$package" --strip-components=1 --no-same-owner || return
  done
  rm -r "$1/apt"
}

library_sources() { cached sources make_library_sources tools/platforms/sources.txt; }

use_python() { export PATH=$1/bin:$PATH PYTHONNOUSERSITE=1 PYTHONDONTWRITEBYTECODE=1; }

use_tools() {
  tools=$(cached environment-tools make_environment environment-tools.yml tools/{onnx,runtime}.txt)
  use_python "$tools"
}

make_peers() { python -m venv "$1" && install_exactly "$1" "${@:3}" && pip_in "$1" install --requirement "$2"; }

# Puts first on the PATH a Python that has the peers, from PyPI.
use_peers() {
  local prefix
  use_tools
  prefix=$(cached peers make_peers tests/bench/requirements.txt tools/{onnx,runtime}.txt)
  use_python "$prefix"
}

make_runtimes() {
  python -m venv "$1" && install_exactly "$1" "${@:3}" &&
    pip_in "$1" install --no-deps --requirement "$2" --target "$1/opencv4"
}

# Puts first on the PATH a Python that has pytest and the runtimes of tests/runtimes/, from PyPI.
use_runtimes() {
  local prefix
  use_tools
  prefix=$(cached runtimes make_runtimes tests/runtimes/requirements{-opencv4,}.txt tools/{onnx,runtime}.txt)
  use_python "$prefix"
}
