# A C application that uses an installed lamina. Copy this folder to start your own.
#   cmake -B build -DCMAKE_PREFIX_PATH=<where lamina is installed>
cmake_minimum_required(VERSION 3.21)
project(lamina_from_c LANGUAGES C)

find_package(lamina REQUIRED COMPONENTS c)
find_package(OpenCL REQUIRED)

add_executable(own_queue own_queue.c)
target_link_libraries(own_queue PRIVATE lamina::c OpenCL::OpenCL)
