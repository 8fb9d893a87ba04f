// The shape-free kernels of each back end. They come from the same generators as all others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/recipe/shipped.hpp"

namespace ricci::shape_free {

/// One for each level of this architecture. Each recipe's binary is an object file.
std::vector<runtime::Shipment> cpu_shipments();

/// Nothing if the installed NVRTC is too old for the target.
std::optional<runtime::Shipment> cuda_shipment(const std::string& target);

}  // namespace ricci::shape_free
