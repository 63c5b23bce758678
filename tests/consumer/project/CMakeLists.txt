# A project that takes lamina from a git URL or a folder, and checks that it gets the library and nothing else.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(LAMINA_URL)
  include(FetchContent)
  FetchContent_Declare(lamina GIT_REPOSITORY "${LAMINA_URL}" GIT_TAG "${LAMINA_TAG}")
  FetchContent_MakeAvailable(lamina)
else()
  add_subdirectory("${LAMINA_CHECKOUT}" lamina)
endif()

foreach(target IN ITEMS lamina_cli lamina_tests lamina_benchmarks lamina_single_header example_demo)
  if(TARGET ${target})
    message(FATAL_ERROR "lamina added ${target} to a project that did not ask for it")
  endif()
endforeach()
if(NOT TARGET lamina::onnx OR NOT TARGET lamina::compiled OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "A target is missing, or lamina chose this project's build type")
endif()

add_executable(app ../app.cpp)
set(LINK lamina::lamina CACHE STRING "The target to link")
target_link_libraries(app PRIVATE ${LINK})
