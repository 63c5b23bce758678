# shellcheck shell=bash
# What each ./dev command needs. Debian and Ubuntu get it installed; other systems are told what it is.

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

run_apt() {
  local as_root=()
  if ((EUID != 0)); then as_root=(sudo); fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --quiet --quiet --yes --no-install-recommends "$@"
}

# need_packages PACKAGE...: installs those that are missing. One that this release lacks is only reported: CMake
# fetches a library that it does not find, and a missing program is named when it is called.
need_packages() {
  local package missing=() available=()
  if ! has_apt; then
    echo "This needs your system's equivalent of these Debian packages: $*" >&2
    return
  fi
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  if ((${#missing[@]} == 0)); then return; fi

  echo "Installing ${missing[*]}"
  if [[ -z ${apt_is_updated:-} ]]; then run_apt update || true; fi # a stale list may still do
  apt_is_updated=yes
  for package in "${missing[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]]; then
      available+=("$package")
    else
      echo "This release has no package $package" >&2
    fi
  done
  if ((${#available[@]} > 0)); then run_apt install "${available[@]}" >/dev/null; fi
}

need_library() {
  need_packages g++ git ca-certificates cmake ninja-build clinfo ocl-icd-opencl-dev opencl-clhpp-headers \
    libprotozero-dev libcli11-dev libutfcpp-dev libbenchmark-dev
  if [[ $(clinfo --list 2>/dev/null) != *Device* ]]; then need_packages pocl-opencl-icd; fi
}

need_benchmarks() {
  need_library
  need_packages libclblast-dev libopenblas-dev zlib1g-dev
}

need_tests() {
  need_benchmarks
  need_packages catch2 gfortran pkg-config oclgrind libonnx-testdata locales-all clang-16 libclc-16
}

# need_unpacked FOLDER PACKAGE...: unpacks them there. Installed, a driver could become the default device.
need_unpacked() (
  local folder=$1 package
  shift
  if [[ -d $folder/usr ]] || ! has_apt; then return; fi
  mkdir -p "$folder/packages"
  cd "$folder/packages" || return
  run_apt update || true
  apt-get --quiet --quiet download "$@"
  for package in ./*.deb; do dpkg-deb --extract "$package" ..; done
)

# need_gpu_compilers FOLDER: clang and the built-ins for AMD, and ocloc for Intel.
need_gpu_compilers() {
  need_packages clang-19 libclang-cpp14
  need_unpacked "$1" rocm-device-libs intel-opencl-icd libigc1 libigdfcl1 libigdgmm12 libopencl-clang14 libllvmspirvlib14
}

# need_python REQUIREMENTS: installs them in .venv, if that file exists.
need_python() {
  if [[ ! -x .venv/bin/pip ]]; then
    need_packages python3-venv
    python3 -m venv .venv
  fi
  if [[ -e $1 ]]; then .venv/bin/pip install --quiet --disable-pip-version-check --requirement "$1"; fi
}

need_python_package() {
  need_packages python3-dev
  need_python .ci/requirements.txt
}

need_lint() {
  need_benchmarks
  need_packages catch2 gfortran clang-format-16 clang-tidy-16 shellcheck
  need_python_package
}
