# A shared library that uses lamina, on a machine without libOpenCL. loader/ stands for the fetched one.
cmake_minimum_required(VERSION 3.21)
project(plugin LANGUAGES CXX)

set(CMAKE_DISABLE_FIND_PACKAGE_OpenCL ON)
set(FETCHCONTENT_SOURCE_DIR_OPENCL_LOADER "${PROJECT_SOURCE_DIR}/loader" CACHE PATH "")
add_subdirectory(../../.. lamina)

file(CONFIGURE OUTPUT plugin.cpp CONTENT "int loader_calls();\nint plugin() { return loader_calls(); }\n")
add_library(plugin SHARED "${PROJECT_BINARY_DIR}/plugin.cpp")
target_link_libraries(plugin PRIVATE lamina::lamina)
install(TARGETS plugin DESTINATION .)
