// The part of the library that calls OpenCL, compiled again so that its calls go through the layer.
#include "driver.hpp"

#include "../../src/parts/network.cpp"
