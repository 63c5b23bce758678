// The parts of the library that call OpenCL, compiled again so that their calls go through the layer.
#include "driver.hpp"

#include "../../src/parts/network.cpp"
#include "../../src/parts/trainer.cpp"
