#pragma once

#include <string>
#include <string_view>

#include "compiler/order/finder.hpp"

namespace ricci::runtime {

/// Keeps the results of searches in the automatic cache, where plans for any strides, options and build find them.
order::Store order_store();

/// What such an entry holds, on one line. Throws a file error if it is damaged.
std::string describe_order(std::string_view key, std::string_view payload);

}  // namespace ricci::runtime
