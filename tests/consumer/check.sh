#!/usr/bin/env bash
# check.sh NAME BUILD_FOLDER: uses lamina in one of the ways that another project would, outside the checkout.
set -euxo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$(dirname "$here")")
build=$2
flags=(-std=c++20 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# build_project SOURCE [CMAKE OPTIONS]
build_project() {
  cmake -S "$@" -B project -G Ninja
  cmake --build project
}

# use_prefix FOLDER: the tool and the example host project, from an installation.
use_prefix() {
  "$1/bin/lamina" devices
  cp -r "$root/examples/host_project" .
  build_project host_project -DCMAKE_PREFIX_PATH="$1"
  [[ $(project/host_project) == $'2.5\n0.25' ]]
}

check_installed() {
  cmake --install "$build" --prefix first
  mv first moved
  use_prefix "$PWD/moved"
}

check_cpack() {
  cpack --config "$build/CPackConfig.cmake" -B "$PWD/packages"
  mkdir unpacked
  tar -xzf packages/lamina-*.tar.gz -C unpacked --strip-components=1
  use_prefix "$PWD/unpacked"
}

# With protozero hidden: a project that reads no ONNX must not need it.
check_subdirectory() {
  build_project "$here/project" -DLAMINA_CHECKOUT="$root" -DLAMINA_PROTOZERO_INCLUDE_DIR=
  project/app
  [[ ! -e project/lamina/protozero/include ]]
}

check_fetch_content() {
  build_project "$here/project" -DLAMINA_URL="file://$root" -DLAMINA_TAG="$(git -C "$root" rev-parse HEAD)"
  project/app
}

check_plain_compiler() {
  "$CXX" -std=c++20 -I "$root/include" "$here/app.cpp" -lOpenCL
  ./a.out
}

# shellcheck disable=SC2016 # the backquotes are Markdown's
check_readme() {
  sed -n '/^```cpp$/,/^```$/{/^```/d;p}' "$root/README.md" >readme.cpp
  grep -q 'int main' readme.cpp
  "$CXX" "${flags[@]}" -fsyntax-only -I "$root/include" readme.cpp
}

check_single_header() {
  cmake -DOUTPUT=lamina.hpp -P "$root/cmake/single_header.cmake"
  sed 's|<lamina/onnx.hpp>|"lamina.hpp"|' "$root/examples/host_project/main.cpp" >main.cpp
  "$CXX" "${flags[@]}" main.cpp -lOpenCL
  [[ $(./a.out) == $'2.5\n0.25' ]]
}

# At -O0, where inline functions are really shared between the two halves.
check_two_clhpp_settings() {
  local compile=("$CXX" "${flags[@]}" -O0 -I "$root/include" -c)
  "${compile[@]}" "$here/clhpp_half.cpp" -o without.o
  "${compile[@]}" "$here/clhpp_half.cpp" -o with.o -DCL_HPP_ENABLE_EXCEPTIONS \
    -DCL_HPP_TARGET_OPENCL_VERSION=300 -DCL_HPP_MINIMUM_OPENCL_VERSION=200
  "${compile[@]}" "$here/clhpp_main.cpp" -o main.o
  "$CXX" main.o with.o without.o -lOpenCL
  ./a.out
  "$CXX" main.o without.o with.o -lOpenCL
  ./a.out
}

# each_header_alone COMPILER
each_header_alone() {
  find "$root/include" -name '*.hpp' -print0 |
    xargs -0 -P "$(getconf _NPROCESSORS_ONLN)" -I {} "$1" "${flags[@]}" -fsyntax-only -I "$root/include" -include {} -x c++ /dev/null
}

check_headers_gcc() { each_header_alone g++; }

check_headers_clang() { each_header_alone clang++-16; }

check_headers_windows() {
  mkdir dependencies # only these, not the rest of this system's headers
  ln -s /usr/include/CL /usr/include/protozero dependencies
  {
    echo '#undef NOMINMAX' # MinGW's C++ library defines it; MSVC's does not
    echo '#include <windows.h>'
    (cd "$root/include" && find lamina -name '*.hpp' | sed 's/.*/#include <&>/')
    cat "$here/app.cpp"
  } >windows.cpp
  x86_64-w64-mingw32-g++-posix "${flags[@]}" -fsyntax-only -I "$root/include" -isystem dependencies windows.cpp
}

"check_$1"
