#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ricci/expression.hpp"
#include "ricci/options.hpp"
#include "ricci/spec.hpp"
#include "runtime/recipe/signature.hpp"

namespace ricci::runtime {

/// All that decides a plan. It borrows the expression, the order and the specs, which are normalised.
struct Problem {
  using Specs = std::vector<std::reference_wrapper<const Spec>>;

  Expression expression;
  Signature signature{};
  std::string target{};
  Precision precision = Precision::full;
  std::optional<DType> dtype{};
  std::int64_t memory_limit = INT64_MAX;
  bool limit_is_default = false;  ///< The limit came from the device, and not from the caller.
  Specs inputs{};
  Specs outputs{};  ///< The first few, or all. The others get their own type, and the layout.
  Layout layout = Layout::row_major;
  std::vector<Alias> aliases{};
  std::optional<Device> tuned_on{};  ///< The GPU to time candidates on. Its model is part of the problem.
  std::string_view precompiled{};    ///< The caller's folder. It says where to look, and so is in no key.
  SearchOptions search{};
  const Order* order = nullptr;
  bool is_recorded = true;  ///< Whether $RICCI_RECORD lists it. That too is in no key.
};

/// Throws for a budget that makes no sense.
void check_search(const SearchOptions& search);

/// A problem with the options' defaults settled, and as yet no specs or aliases. The device is null for a bare target.
Problem make_problem(Expression expression, Signature signature, const Options& options, std::optional<Device> device);

/// Bytes that are equal exactly if two problems are. Making them parses nothing.
std::string key_of(const Problem& problem);

}  // namespace ricci::runtime
