# How lamina's own programs (the tool, bindings, examples, tests and benchmarks) are built.
# None of it reaches users' targets.

function(lamina_enable_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 /bigobj $<$<BOOL:${LAMINA_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow
                                             $<$<BOOL:${LAMINA_WERROR}>:-Werror>)
  endif()
endfunction()

function(lamina_enable_fortran_warnings target)
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
    target_compile_options(${target} PRIVATE -std=f2018 -Wall -Wextra $<$<BOOL:${LAMINA_WERROR}>:-Werror>)
  endif()
endfunction()

# Makes the shared library `target`, of the sources after it, hold lamina::compiled and show none of it.
function(lamina_wrap_compiled target)
  target_link_libraries(${target} PRIVATE lamina::compiled)
  target_link_options(${target} PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>")
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden
                                             UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  lamina_enable_warnings(${target})
  if(COMMAND lamina_lint_program)
    lamina_lint_program(${target} ${ARGN})
  endif()
endfunction()

# Adds an executable in bin/. It links lamina::onnx too, since tests reach into the reader and the writer.
function(lamina_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE lamina::compiled lamina::onnx)
  lamina_enable_warnings(${target})
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  if(COMMAND lamina_lint_program)
    lamina_lint_program(${target} ${ARGN})
  endif()
endfunction()

# Lets `target` include the tool's headers that read and write tables.
function(lamina_use_tables target)
  lamina_find_or_fetch_headers(LAMINA_UTFCPP_INCLUDE_DIR utf8.h utf8cpp nemtrif/utfcpp v3.2.5)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tools/lamina")
  target_include_directories(${target} SYSTEM PRIVATE "${LAMINA_UTFCPP_INCLUDE_DIR}")
endfunction()

# Adds a target that only precompiles the headers after `library`, for the REUSE_FROM of programs that link that.
function(lamina_add_precompiled_headers target library)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(${target} PRIVATE lamina::compiled lamina::onnx ${library})
  target_precompile_headers(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  lamina_enable_warnings(${target})
endfunction()

# Visits each folder beside the calling CMakeLists.txt, except support/. One with a CMakeLists.txt of its own is
# added as a subdirectory; for any other, `add_area` is called with the folder's name.
function(lamina_add_areas add_area)
  file(GLOB files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */*.cpp */CMakeLists.txt)
  list(TRANSFORM files REPLACE "/.*" "" OUTPUT_VARIABLE areas)
  list(REMOVE_DUPLICATES areas)
  list(REMOVE_ITEM areas support)
  foreach(area IN LISTS areas)
    if("${area}/CMakeLists.txt" IN_LIST files)
      add_subdirectory(${area})
    else()
      cmake_language(CALL ${add_area} ${area})
    endif()
  endforeach()
endfunction()
