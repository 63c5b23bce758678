# How lamina's own programs (the tool, examples, tests and benchmarks) are built. None of it reaches users' targets.

function(lamina_enable_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 /bigobj $<$<BOOL:${LAMINA_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow
                                             $<$<BOOL:${LAMINA_WERROR}>:-Werror>)
  endif()
endfunction()

# Adds an executable in bin/. Its sources become one translation unit, because each unit compiles the whole engine.
function(lamina_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE lamina::onnx)
  lamina_enable_warnings(${target})
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  list(LENGTH ARGN source_count)
  if(source_count GREATER 1)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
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
