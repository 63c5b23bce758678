# Each dependency is used as installed, and otherwise fetched at the release pinned here.
include(FetchContent)

# Declares a release on GitHub. With SOURCE_SUBDIR headers-only, its own build is not added.
function(lamina_declare name repository tag)
  FetchContent_Declare(${name} GIT_REPOSITORY "https://github.com/${repository}.git" GIT_TAG ${tag}
                       GIT_SHALLOW ON ${ARGN})
endfunction()

# Sets `result` to the folder that holds `header`.
function(lamina_find_or_fetch_headers result header name repository tag)
  find_path(${result} ${header} HINTS ${OpenCL_INCLUDE_DIR} PATH_SUFFIXES ${name})
  if(NOT ${result})
    lamina_declare(${name} ${repository} ${tag} SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    find_path(${result} ${header} PATHS "${${name}_SOURCE_DIR}" PATH_SUFFIXES include source
              NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  endif()
endfunction()

# Khronos's loader, as a static library, for a machine that has no libOpenCL to link against.
function(lamina_fetch_opencl_loader tag)
  lamina_find_or_fetch_headers(LAMINA_OPENCL_INCLUDE_DIR CL/cl.h opencl_headers KhronosGroup/OpenCL-Headers ${tag})
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(OPENCL_ICD_LOADER_HEADERS_DIR "${LAMINA_OPENCL_INCLUDE_DIR}" CACHE PATH "OpenCL headers for the loader")
  set(OPENCL_ICD_LOADER_BUILD_SHARED_LIBS OFF)
  set(ENABLE_OPENCL_LAYERS OFF)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON) # It may end up in a shared library.
  lamina_declare(opencl_loader KhronosGroup/OpenCL-ICD-Loader ${tag} SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(opencl_loader)
  # EXCLUDE_FROM_ALL also keeps it out of the project's installation.
  add_subdirectory("${opencl_loader_SOURCE_DIR}" "${opencl_loader_BINARY_DIR}" EXCLUDE_FROM_ALL)
endfunction()

# No OpenCL version or CLHPP setting is exported: those are the application's to choose.
function(lamina_use_opencl target)
  set(tag v2024.10.24)
  find_package(OpenCL QUIET)
  if(NOT OpenCL_FOUND)
    lamina_fetch_opencl_loader(${tag})
    target_include_directories(${target} SYSTEM INTERFACE "$<BUILD_INTERFACE:${LAMINA_OPENCL_INCLUDE_DIR}>")
  endif()
  lamina_find_or_fetch_headers(LAMINA_CLHPP_INCLUDE_DIR CL/opencl.hpp opencl_clhpp KhronosGroup/OpenCL-CLHPP ${tag})
  find_package(Threads REQUIRED)
  target_include_directories(${target} SYSTEM INTERFACE "$<BUILD_INTERFACE:${LAMINA_CLHPP_INCLUDE_DIR}>")
  target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:OpenCL::OpenCL>" Threads::Threads)
endfunction()

# Fetched while building, not while configuring, so that a project that reads no ONNX never downloads it.
function(lamina_use_protozero target)
  find_path(LAMINA_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
  set(folder "${LAMINA_PROTOZERO_INCLUDE_DIR}")
  if(NOT folder)
    include(ExternalProject)
    set(source "${PROJECT_BINARY_DIR}/protozero")
    ExternalProject_Add(lamina_protozero GIT_REPOSITORY https://github.com/mapbox/protozero.git GIT_TAG v1.7.1
                        GIT_SHALLOW ON SOURCE_DIR "${source}" EXCLUDE_FROM_ALL ON
                        UPDATE_COMMAND "" CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
    add_dependencies(${target} lamina_protozero)
    set(folder "${source}/include")
  endif()
  target_include_directories(${target} SYSTEM INTERFACE "$<BUILD_INTERFACE:${folder}>")
endfunction()

# A macro, so that the package's targets and variables reach the caller.
macro(lamina_find_or_fetch package repository tag)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    lamina_declare(${package} ${repository} ${tag})
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

macro(lamina_require_cli11)
  lamina_find_or_fetch(CLI11 CLIUtils/CLI11 v2.4.2)
endmacro()

macro(lamina_require_catch2)
  lamina_find_or_fetch(Catch2 catchorg/Catch2 v3.7.1)
endmacro()

macro(lamina_require_benchmark)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  lamina_find_or_fetch(benchmark google/benchmark v1.9.1)
endmacro()
