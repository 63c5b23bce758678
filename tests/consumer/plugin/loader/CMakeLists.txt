# Like Khronos's loader, a static library that installs itself, with a global that a shared library can only link
# as position-independent code.
file(CONFIGURE OUTPUT loader.cpp CONTENT "int calls;\nint loader_calls() { return ++calls; }\n")
add_library(OpenCL STATIC "${CMAKE_CURRENT_BINARY_DIR}/loader.cpp")
add_library(OpenCL::OpenCL ALIAS OpenCL)
install(TARGETS OpenCL)
