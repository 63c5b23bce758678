// lamina.hpp, plus training and the gradients of a network.
#pragma once

#include <lamina/input_gradient.hpp>
#include <lamina/lamina.hpp>
#include <lamina/train/hash_grid.hpp>
#include <lamina/train/random_model.hpp>
#include <lamina/trainer.hpp>
