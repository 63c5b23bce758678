# Turns kernels/ into one header, so that `-I include` is all a user needs.
#   cmake -P cmake/embed_kernels.cmake              rewrites the header
#   cmake -DCHECK=ON -P cmake/embed_kernels.cmake   fails if the header is stale
cmake_minimum_required(VERSION 3.21)

get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(header "${root}/include/lamina/kernels.generated.hpp")
set(longest_literal 16000) # MSVC refuses a longer piece.

set(text "// Generated from kernels/ by cmake/embed_kernels.cmake. Do not edit.\n")
string(APPEND text "// clang-format off\n#pragma once\n\nnamespace lamina::detail::kernels {\n\n")
string(APPEND text "struct File {\n  const char* path;\n  const char* text;\n};\n\ninline constexpr File files[] = {\n")

file(GLOB_RECURSE paths RELATIVE "${root}/kernels" "${root}/kernels/*.cl")
foreach(path IN LISTS paths)
  file(READ "${root}/kernels/${path}" source)
  string(LENGTH "${source}" length)
  if(length GREATER longest_literal)
    message(FATAL_ERROR "kernels/${path} has ${length} bytes; split it into files of at most ${longest_literal}")
  endif()
  string(APPEND text "\n{\"${path}\", R\"lamina(${source})lamina\"},\n")
endforeach()
string(APPEND text "};\n\n}  // namespace lamina::detail::kernels\n")

set(committed "")
if(EXISTS "${header}")
  file(READ "${header}" committed)
endif()
if(committed STREQUAL text)
  return()
endif()
if(CHECK)
  message(FATAL_ERROR "${header} is stale: run `cmake -P cmake/embed_kernels.cmake` and commit it")
endif()
file(WRITE "${header}" "${text}")
