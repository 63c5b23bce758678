# Each folder here is one Catch2 program: model/ is the target test_model. A folder that needs more has its own
# CMakeLists.txt, which calls lamina_add_test_area and then adds to it.
set(LAMINA_TEST_TAG "" CACHE STRING "Build and run only the test cases with this tag, such as host")

lamina_require_catch2()
find_program(LAMINA_OCLGRIND oclgrind)
if(NOT LAMINA_OCLGRIND)
  message(STATUS "No oclgrind: the tests that check kernels for races and stray accesses will not run")
endif()

add_library(lamina_test_support STATIC support/main.cpp)
target_compile_features(lamina_test_support PUBLIC cxx_std_20)
target_include_directories(lamina_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(lamina_test_support PUBLIC Catch2::Catch2)
lamina_enable_warnings(lamina_test_support)
if(NOT MSVC) # It is nearly all Catch2's own code, and takes a minute to compile otherwise.
  target_compile_options(lamina_test_support PRIVATE -O0 -fno-sanitize=address,undefined)
endif()

lamina_add_precompiled_headers(lamina_test_headers lamina_test_support
                               support/catch.hpp <lamina/onnx.hpp> <lamina/train.hpp> <lamina/device/device.hpp>
                               <lamina/choose/choice.hpp> <random>)

add_library(lamina_test_planning STATIC EXCLUDE_FROM_ALL support/planning.cpp)
target_link_libraries(lamina_test_planning PRIVATE lamina::compiled lamina::onnx lamina_test_support)
target_precompile_headers(lamina_test_planning REUSE_FROM lamina_test_headers)
set_target_properties(lamina_test_planning PROPERTIES CXX_EXTENSIONS OFF)
lamina_enable_warnings(lamina_test_planning)
if(COMMAND lamina_lint_program)
  lamina_lint_program(lamina_test_planning support/planning.cpp)
endif()

# All that `./dev test` builds. A test that starts another program makes that a dependency of its area.
add_custom_target(lamina_tests)

# Sets `result` to those of the files after `tag` that mention it.
function(lamina_sources_with_tag result tag)
  set(tagged "")
  foreach(source IN LISTS ARGN)
    file(STRINGS "${source}" lines REGEX "\\[${tag}\\]")
    if(lines)
      list(APPEND tagged "${source}")
    endif()
  endforeach()
  set(${result} ${tagged} PARENT_SCOPE)
endfunction()

function(lamina_add_oclgrind_test name target)
  list(JOIN ARGN " " options)
  add_test(NAME ${name}
           COMMAND "${CMAKE_COMMAND}" "-DOCLGRIND=${LAMINA_OCLGRIND}" "-DOPTIONS=${options}"
                   "-DPROGRAM=$<TARGET_FILE:${target}>" -P "${PROJECT_SOURCE_DIR}/cmake/run_oclgrind.cmake")
  set_tests_properties(${name} PROPERTIES LABELS oclgrind)
endfunction()

# Adds the program test_<area> from the .cpp files in tests/<area>/, and its tests.
#   PRECOMPILE  a header to precompile in place of the usual ones
#   SUPPORT     files that the program needs whatever LAMINA_TEST_TAG is
function(lamina_add_test_area area)
  cmake_parse_arguments(PARSE_ARGV 1 own "" PRECOMPILE SUPPORT)
  set(target test_${area})
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/${area}/*.cpp")
  set(filter "")
  set(tagged "")
  if(LAMINA_TEST_TAG)
    set(filter "[${LAMINA_TEST_TAG}]")
    lamina_sources_with_tag(tagged ${LAMINA_TEST_TAG} ${sources})
  endif()
  if(tagged)
    set(sources ${tagged})
  endif()
  list(TRANSFORM own_SUPPORT PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  list(APPEND sources ${own_SUPPORT})
  list(REMOVE_DUPLICATES sources)
  lamina_add_program(${target} ${sources})
  target_link_libraries(${target} PRIVATE lamina_test_planning lamina_test_support)
  if(own_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE ${own_PRECOMPILE})
  else()
    target_precompile_headers(${target} REUSE_FROM lamina_test_headers)
  endif()
  if(LAMINA_TEST_TAG AND NOT tagged)
    return()
  endif()
  add_dependencies(lamina_tests ${target})
  add_test(NAME ${area} COMMAND ${target} ${filter})
  set_tests_properties(${area} PROPERTIES LABELS device COST 1 # started before the shorter runs
                       ENVIRONMENT "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache")

  lamina_sources_with_tag(simulated oclgrind ${sources})
  if(simulated AND LAMINA_OCLGRIND AND NOT LAMINA_TEST_TAG)
    lamina_add_oclgrind_test(${area}.oclgrind ${target})
    lamina_add_oclgrind_test(${area}.oclgrind.small ${target} --local-mem-size 16384 --max-wgsize 64)
    lamina_add_oclgrind_test(${area}.oclgrind.serial ${target} --local-mem-size 16384 --max-wgsize 1)
  endif()
endfunction()

lamina_add_areas(lamina_add_test_area)
