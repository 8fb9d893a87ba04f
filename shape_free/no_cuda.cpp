// For a build without CUDA's headers.
#include "shape_free/shipments.hpp"

namespace ricci::shape_free {

std::optional<runtime::Shipment> cuda_shipment(const std::string& /*target*/) { return std::nullopt; }

}  // namespace ricci::shape_free
