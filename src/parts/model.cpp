#include <lamina/impl/export.hpp>
#include <lamina/impl/host_network.hpp>
#include <lamina/impl/input_gradient.hpp>
#include <lamina/impl/layers.hpp>
#include <lamina/impl/members.hpp>
#include <lamina/impl/model.hpp>
#include <lamina/impl/reference.hpp>
