// Ricci's entry points, for the arrays of a Python library. Each gives up the GIL while Ricci works.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "python/src/numbers.hpp"
#include "ricci/ricci.hpp"

namespace ricci::python {

namespace nb = nanobind;

using Path = decltype(Order::path);

/// All that a Python call says of an einsum, apart from its operands.
struct Einsum {
  std::variant<std::string, LabelLists> subscripts;
  std::optional<DType> dtype;
  std::optional<Path> path;
  Options options;

  Expression expression() const;
  Options all_options() const;
};

/// From the fields of `ricci.Options`.
Options make_options(std::optional<std::string_view> device, std::string target, std::string_view precision,
                     std::optional<std::size_t> memory_limit, bool tune, std::string precompiled, bool dynamic,
                     std::string_view specialize, int threads, std::uint64_t seed, std::optional<std::uint64_t> steps,
                     std::optional<double> seconds);

using NamedSpecs = std::vector<std::pair<std::string, std::string>>;

/// The members of each `Alias`.
using Aliases = std::vector<std::tuple<std::size_t, std::size_t, bool>>;

/// Returns `out`, or else a new array.
nb::object einsum(nb::handle library, const Einsum& call, const nb::sequence& operands, nb::handle out);

/// Returns the array of each result.
nb::list run(nb::handle library, std::string_view program, const nb::dict& arrays, const Numbers& numbers,
             const std::vector<std::string>& results, Options options);

/// The spec and the device of an array, as text, and its range of addresses.
std::tuple<std::string, std::string, std::pair<std::uintptr_t, std::uintptr_t>> describe(nb::handle library,
                                                                                         nb::handle array);

/// The spec of `ricci::constant` of an array, as text.
std::string describe_constant(nb::handle library, nb::handle array);

Plan compile_einsum(const Einsum& call, const std::vector<std::string>& inputs, const std::optional<std::string>& out,
                    const Aliases& aliases);

Plan compile_statements(std::string_view program, const NamedSpecs& specs, const Numbers& numbers,
                        const std::vector<std::string>& results, const Aliases& aliases, Options options);

/// The outputs of a run on these inputs; empty unless the plan has dynamic extents.
std::vector<Spec> fitted_outputs(const Plan& plan, const std::vector<Tensor>& inputs);

/// Returns the outputs. Those that are None are created, and an input that is text is the spec of a constant.
nb::list run_plan(nb::handle library, const Plan& plan, const nb::sequence& inputs, const nb::sequence& outputs,
                  const Numbers& numbers, const Options& options);

std::pair<Order, OrderCost> find_path(const Einsum& call, const std::vector<std::string>& inputs);

}  // namespace ricci::python
