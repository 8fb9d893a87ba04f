#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "codegen/cuda/generate.hpp"
#include "codegen/cuda/nest/nest.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda {

/// A family's answer to a nest: the implementations that it thinks best, or else why it has none.
struct Offer {
  std::vector<codegen::Implementation> implementations{};
  std::string refusal{};
};

// A family that searches offers the `breadth` best of each kind, and the others all that they have, in any order.
Offer offer_map(const Nest& nest, const Settings& settings, std::size_t breadth);
Offer offer_reduce(const Nest& nest, const Settings& settings, std::size_t breadth);
Offer offer_box(const Nest& nest, const Settings& settings, std::size_t breadth);
Offer offer_gemm(const Nest& nest, const Settings& settings, std::size_t breadth);
Offer offer_chain(const Nest& nest, const Settings& settings, std::size_t breadth);
Offer offer_relay(const Nest& nest, const Settings& settings, std::size_t breadth);

// What a family expects a kernel to take, without working out its schedule in full. Infinite if it declines.
double chain_seconds(const ir::Kernel& kernel, const Target& target);
double relay_seconds(const ir::Kernel& kernel, const Target& target);

/// The best offer of all the families.
codegen::Implementation best_implementation(const Nest& nest, const Settings& settings);

}  // namespace ricci::cuda
