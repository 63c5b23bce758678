# An application that uses lamina. Copy this folder to start your own.
#   cmake -B build -DCMAKE_PREFIX_PATH=<where lamina is installed>
#   cmake -B build -DLAMINA_CHECKOUT=<a clone of lamina>
cmake_minimum_required(VERSION 3.21)
project(host_project LANGUAGES CXX)

set(LAMINA_CHECKOUT "" CACHE PATH "A clone of lamina, to use in place of an installed one")
if(LAMINA_CHECKOUT)
  add_subdirectory("${LAMINA_CHECKOUT}" lamina)
else()
  find_package(lamina REQUIRED COMPONENTS onnx)
endif()

add_executable(host_project main.cpp)
# For headers only, link lamina::onnx instead, or lamina::lamina if you read no ONNX files.
target_link_libraries(host_project PRIVATE lamina::compiled)
