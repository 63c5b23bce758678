// The compiled library as one file, for a build without CMake. Define LAMINA_COMPILED for it, and for each
// file that includes lamina. CMake compiles the parts one by one instead.
#ifndef LAMINA_COMPILED
#error "define LAMINA_COMPILED, here and for each file that includes lamina"
#endif

#include "parts/model.cpp"
#include "parts/network.cpp"
#include "parts/strategies.cpp"
#include "parts/trainer.cpp"

#if __has_include(<protozero/pbf_reader.hpp>)
#include "parts/onnx.cpp"
#endif
