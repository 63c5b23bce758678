// Many networks in one launch.
#pragma once

#include <vector>

#include <lamina/base/api.hpp>
#include <lamina/model/model.hpp>

namespace lamina {

/// Every model on each row; each output is [member][column]. The models have the same inputs and outputs.
/// Where they differ only in their weights, a dense layer of all of them is one launch.
LAMINA_API Model ensemble(const std::vector<Model>& models);

/// One of the models on each row, which a further input, the integer "member", picks. They differ only in
/// their weights.
LAMINA_API Model population(const std::vector<Model>& models);

/// A population's weights, with a row for each member: for one layer after the other, its weights and then
/// its bias. A constant in which the members differ, such as a norm's scale, stands where it is used.
struct MemberWeights {
  std::vector<double> values;
  std::size_t width = 0;
};

LAMINA_API MemberWeights member_weights(const Model& population);

/// The population with other weights, which lie as in MemberWeights.
LAMINA_API Model with_member_weights(const Model& population, const Numbers& weights);

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/members.hpp>
#endif
