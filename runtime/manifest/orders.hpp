#pragma once

#include "ricci/order.hpp"
#include "runtime/manifest/field.hpp"

namespace ricci::runtime {

inline constexpr int order_version = 1;

/// The keys "inputs" and "output" of an object.
LabelLists read_labels(const Field& field);

Order read_order(const Field& field);
nlohmann::ordered_json spell(const Order& order);

}  // namespace ricci::runtime
