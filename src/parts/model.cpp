#include <lamina/impl/export.hpp>
#include <lamina/impl/input_gradient.hpp>
#include <lamina/impl/reference.hpp>
