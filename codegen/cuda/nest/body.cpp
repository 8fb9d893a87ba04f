#include "codegen/cuda/nest/body.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

namespace ricci::cuda {

Body make_body(const ir::Kernel& kernel, std::vector<ir::Scalar> values, std::vector<std::size_t> reductions,
               Accuracy accuracy) {
  std::set<std::size_t> inputs;
  for (const ir::Scalar& value : values) {
    for_each_node(value, [&](const ir::Scalar& node) {
      const auto* loaded = std::get_if<ir::Loaded>(&node.node);
      if (loaded == nullptr) return;
      if (kernel.buffers[kernel.loads[loaded->load].buffer].kind != ir::Buffer::Kind::value) {
        inputs.insert(loaded->load);
      }
    });
  }
  Body body{std::move(values), std::move(reductions), {inputs.begin(), inputs.end()}, accuracy};
  Listing listing = make_listing(kernel, body.values, givens_for(kernel, body.reductions, body.inputs), accuracy);
  body.direct = std::move(listing.loads);
  body.operations = listing.operations;
  body.is_local = !listing.uses_point && !listing.uses_arguments();
  body.can_fault = std::ranges::any_of(
      listing.buffers, [&](std::size_t buffer) { return kernel.buffers[buffer].kind == ir::Buffer::Kind::fault; });
  return body;
}

Body terms_of(const ir::Kernel& kernel, const std::vector<std::size_t>& sums, std::vector<std::size_t> reductions,
              Accuracy accuracy) {
  std::vector<ir::Scalar> terms;
  terms.reserve(sums.size());
  for (const std::size_t sum : sums) terms.push_back(kernel.reductions[sum].body);
  Body body = make_body(kernel, std::move(terms), std::move(reductions), accuracy);
  body.gives_terms = true;
  for (const std::size_t sum : sums) body.operations.add_step(kernel.reductions[sum]);
  return body;
}

std::vector<std::size_t> reductions_in(std::span<const ir::Scalar> values) {
  std::set<std::size_t> reductions;
  for (const ir::Scalar& value : values) {
    for_each_node(value, [&](const ir::Scalar& node) {
      if (const auto* reduced = std::get_if<ir::Reduced>(&node.node)) reductions.insert(reduced->reduction);
    });
  }
  return {reductions.begin(), reductions.end()};
}

std::vector<std::size_t> with_sources(const ir::Kernel& kernel, const std::vector<std::size_t>& reductions) {
  // A reduction reads only earlier ones.
  std::set<std::size_t, std::greater<>> all(reductions.begin(), reductions.end());
  for (const std::size_t reduction : all) {
    const std::vector<std::size_t> read = reductions_in(std::span(&kernel.reductions[reduction].body, 1));
    all.insert(read.begin(), read.end());
  }
  return {all.rbegin(), all.rend()};
}

std::vector<std::size_t> reductions_in_loops(const ir::Kernel& kernel, std::span<const ir::Scalar> values) {
  std::set<std::size_t> nested;
  for (const std::size_t outer : with_sources(kernel, reductions_in(values))) {
    const ir::Reduce& reduction = kernel.reductions[outer];
    for (const std::size_t inner : with_sources(kernel, reductions_in(std::span(&reduction.body, 1)))) {
      const std::vector<ir::AxisId> axes = varying_axes(kernel, result_of(kernel, inner));
      if (std::ranges::find_first_of(axes, reduction.axes) != axes.end()) nested.insert(inner);
    }
  }
  return {nested.begin(), nested.end()};
}

std::vector<Given> givens_for(const ir::Kernel& kernel, const std::vector<std::size_t>& reductions,
                              const std::vector<std::size_t>& inputs) {
  std::vector<Given> givens;
  givens.reserve(reductions.size() + inputs.size());
  for (const std::size_t reduction : reductions) {
    givens.push_back(
        {result_of(kernel, reduction), reductions.size() == 1 ? "sum" : fmt::format("sums.sum{}", reduction)});
  }
  for (const std::size_t load : inputs) {
    givens.push_back({{kernel.buffers[kernel.loads[load].buffer].type, ir::Loaded{load}}, fmt::format("x{}", load)});
  }
  return givens;
}

}  // namespace ricci::cuda
