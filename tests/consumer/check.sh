#!/usr/bin/env bash
# check.sh NAME BUILD_FOLDER: uses lamina in one of the ways that another project would, outside the checkout.
set -euxo pipefail
CXX=${CXX:-c++}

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

# code_of PAGE LANGUAGE: the blocks of that language in a page of the manual.
code_of() { awk -v start="\`\`\`$2" '/^```/ { inside = $0 == start; next } inside' "$root/$1"; }

# use_prefix FOLDER: the tool and the example host project, from an installation, compiled and header-only.
use_prefix() {
  "$1/bin/lamina" devices
  cp -r "$root/examples/host_project" .
  build_project host_project -DCMAKE_PREFIX_PATH="$1"
  [[ $(project/host_project) == $'2.5\n0.25' ]]
  sed -i 's/PRIVATE lamina::compiled/PRIVATE lamina::onnx/' host_project/CMakeLists.txt
  cmake --build project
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
  [[ ! -e project/lamina/protozero/include && -z $(find project/lamina -name '*.o') ]]
}

check_shared() {
  build_project "$here/project" -DLAMINA_CHECKOUT="$root" -DLINK=lamina::compiled -DBUILD_SHARED_LIBS=ON \
    -DCMAKE_CXX_VISIBILITY_PRESET=hidden
  project/app
  [[ $(ldd project/app) == *liblamina.so* ]]
}

check_fetched_loader() {
  build_project "$here/plugin"
  cmake --install project --prefix installed
  [[ $(ls installed) == libplugin.* ]]
  [[ $(find installed -type f | wc -l) -eq 1 ]]
}

check_fetch_content() {
  build_project "$here/project" -DLAMINA_URL="file://$root" -DLAMINA_TAG="$(git -C "$root" rev-parse HEAD)"
  project/app
}

check_plain_compiler() {
  "$CXX" -std=c++20 -I "$root/include" "$here/app.cpp" -lOpenCL
  ./a.out
}

check_one_source_file() {
  "$CXX" "${flags[@]}" -DLAMINA_COMPILED -I "$root/include" "$root/examples/host_project/main.cpp" \
    "$root/src/lamina.cpp" -lOpenCL
  [[ $(./a.out) == $'2.5\n0.25' ]]
}

# The last release's examples compile unchanged in both modes, and the models that it saves give its answers.
check_released() {
  local example header_only=("$CXX" "${flags[@]}" -I "$root/include") library
  library=$(find "$build/src" -name 'liblamina.a' -o -name 'liblamina.so')
  git -C "$root" archive 26be220 examples include | tar -x
  for example in examples/*.cpp examples/{fashion_mnist,host_project}/main.cpp; do
    "${header_only[@]}" "$example" -lOpenCL -lz
    "${header_only[@]}" -DLAMINA_COMPILED "$example" "$library" -lOpenCL -lz
  done
  "$CXX" -std=c++20 -I include "$here/saved_models.cpp" -lOpenCL -o released
  "${header_only[@]}" -DLAMINA_COMPILED "$here/saved_models.cpp" "$library" -lOpenCL -o present
  ./released save
  LD_LIBRARY_PATH=$build/src${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ./present
}

check_readme() {
  code_of README.md cpp >readme.cpp
  grep -q 'int main' readme.cpp
  "$CXX" "${flags[@]}" -fsyntax-only -DLAMINA_COMPILED -I "$root/include" readme.cpp
}

# Installs into $prefix. The model is a layer from 10 to 8 of ONNX's own tests, and `expected` its answer to ones.
prepare_bindings() {
  export prefix=$PWD/prefix
  cmake --install "$build" --prefix first
  mv first "$prefix"
  cp /usr/share/libonnx-testdata/data/pytorch-converted/test_Linear/model.onnx .
  echo 1,1,1,1,1,1,1,1,1,1 | "$prefix/bin/lamina" run model.onnx - | tr , '\n' >expected
}

prints_expected() {
  "$@" | paste - expected | awk 'NF != 2 || ($1 - $2) ^ 2 > 1e-10 { wrong = 1 } END { exit wrong || NR != 8 }'
}

check_c() {
  prepare_bindings
  code_of docs/c.md c >app.c
  prints_expected bash -euc "$(code_of docs/c.md sh)"
  build_project "$root/examples/c" -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_C_FLAGS="-std=c99 -Wall -Wextra -Wpedantic -Wconversion -Werror"
  prints_expected project/own_queue model.onnx
}

# From a git URL to a wheel, and from that into a new environment, with PyTorch.
check_python() {
  python3 -m venv venv
  venv/bin/pip wheel --quiet --no-deps "git+file://$root"
  venv/bin/pip install --quiet --requirement "$root/.ci/requirements.txt" "$(echo lamina-*.whl)[torch]"
  venv/bin/lamina devices
  venv/bin/pytest -p no:cacheprovider "$root/tests/bindings/python"
}

check_fortran() {
  prepare_bindings
  code_of docs/fortran.md fortran >app.f90
  prints_expected bash -euc "$(code_of docs/fortran.md sh)"
  build_project "$root/examples/fortran" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
  project/forces model.onnx | awk 'NR > 1 && $NF >= before { wrong = 1 } { before = $NF } END { exit wrong || NR != 3 }'
}

# Two ranks start together on empty caches, each on one of two devices of PoCL. One rank then reads what they left.
check_mpi() {
  local mpirun=(mpirun --allow-run-as-root --oversubscribe)
  prepare_bindings
  build_project "$root/examples/fortran" -DCMAKE_PREFIX_PATH="$prefix"
  export LAMINA_CACHE_DIR=$PWD/cache POCL_CACHE_DIR=$PWD/pocl-cache POCL_DEVICES="basic pthread" LAMINA_DEVICE=portable
  "${mpirun[@]}" -n 2 project/mpi_cells model.onnx | tee two
  "${mpirun[@]}" -n 1 project/mpi_cells model.onnx | tee one
  [[ $(sed -n 's/^rank .: 50000 cells on //p' two | sort -u | wc -l) -eq 2 ]]
  grep -Fx "$(grep '^mean' one)" two
  [[ -n $(find cache -type f) && -z $(find cache -name '*.part') ]]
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

# each_alone COMPILER [OPTIONS]: the headers whose paths are on standard input.
each_alone() {
  xargs -0 -P "$(getconf _NPROCESSORS_ONLN)" -I {} "$@" "${flags[@]}" -fsyntax-only -I "$root/include" -include {} -x c++ /dev/null
}

# each_header_alone COMPILER
each_header_alone() {
  find "$root/include" -name '*.hpp' ! -path '*/lamina/array/*' -print0 | each_alone "$1"
  # The parts of array.hpp declare what that defines, so alone they are whole only beside the compiled library.
  find "$root/include/lamina/array" -name '*.hpp' -print0 | each_alone "$1" -DLAMINA_COMPILED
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
