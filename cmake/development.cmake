# Settings and targets for work on lamina itself.
option(LAMINA_WERROR "Treat compiler warnings as errors" OFF)
set(LAMINA_SANITIZE "" CACHE STRING "Sanitizers for every program, as in -fsanitize=address,undefined")
set(LAMINA_LIBRARY_OPTIONS "" CACHE STRING "Compiler options for lamina::compiled alone, such as -Og")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(LAMINA_CCACHE ccache)
if(LAMINA_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}"
                                  CCACHE_SLOPPINESS=pch_defines,time_macros "${LAMINA_CCACHE}")
endif()

if(LAMINA_SANITIZE)
  add_compile_options(-fsanitize=${LAMINA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # The fences that GCC warns of order a device's writes, which ThreadSanitizer cannot see anyway.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-tsan>)
  add_link_options(-fsanitize=${LAMINA_SANITIZE})
endif()

# A changed kernel makes the build reconfigure, which refreshes the committed header before anything compiles.
# As the output of a build rule, that header would be deleted by `clean`.
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/*.cl")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
execute_process(COMMAND "${CMAKE_COMMAND}" -P "${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake"
                COMMAND_ERROR_IS_FATAL ANY)

add_custom_target(lamina_single_header
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${PROJECT_BINARY_DIR}/single_header/lamina.hpp"
          -P "${PROJECT_SOURCE_DIR}/cmake/single_header.cmake"
  COMMENT "Writing single_header/lamina.hpp")
