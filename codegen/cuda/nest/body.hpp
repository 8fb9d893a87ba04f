#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "codegen/cuda/nest/listing.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cuda {

/// Expressions that a thread works out together at each of its points: the terms of sums, or the values to store.
struct Body {
  std::vector<ir::Scalar> values{};

  /// The reductions whose results the family hands it. It works out any other by a loop of its own.
  std::vector<std::size_t> reductions{};

  /// The loads that the family hands it, having read them in vectors: the plain ones, outside those loops.
  std::vector<std::size_t> inputs{};

  Accuracy accuracy = Accuracy::full;
  std::vector<DirectLoad> direct{};
  Operations operations{};

  /// Whether it is a function of what it is handed, and needs neither its point nor the kernel's arguments.
  bool is_local = true;

  bool can_fault = false;  ///< Whether it checks a gather.
  bool gives_terms = false;
};

Body make_body(const ir::Kernel& kernel, std::vector<ir::Scalar> values, std::vector<std::size_t> reductions = {},
               Accuracy accuracy = Accuracy::full);

/// The terms of some reductions, with the cost of combining them.
Body terms_of(const ir::Kernel& kernel, const std::vector<std::size_t>& sums, std::vector<std::size_t> reductions = {},
              Accuracy accuracy = Accuracy::full);

/// The reductions that an expression reads itself, and not through another, in rising order.
std::vector<std::size_t> reductions_in(std::span<const ir::Scalar> values);

/// These reductions and all that they depend on, in rising order.
std::vector<std::size_t> with_sources(const ir::Kernel& kernel, const std::vector<std::size_t>& reductions);

/// Those that the values need along an axis of another reduction, so that they are worked out inside its loop.
std::vector<std::size_t> reductions_in_loops(const ir::Kernel& kernel, std::span<const ir::Scalar> values);

/// What a body calls the results of `reductions` ("sum", or "sums.sum0" and so on) and the values of `inputs` ("x0").
std::vector<Given> givens_for(const ir::Kernel& kernel, const std::vector<std::size_t>& reductions,
                              const std::vector<std::size_t>& inputs);

}  // namespace ricci::cuda
