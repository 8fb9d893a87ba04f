#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/order/finder.hpp"
#include "ricci/layout.hpp"
#include "ricci/order.hpp"
#include "ricci/precision.hpp"
#include "ricci/spec.hpp"

namespace ricci::compiler {

/// A plain number that is given with each run.
struct ScalarSpec {
  std::string name{};
  DType kind = DType::f64;              ///< i64, f64 or c128.
  std::optional<std::int64_t> value{};  ///< Needed if it stands in a subscript or a bound.

  bool operator==(const ScalarSpec&) const = default;
};

/// An output and an input may share elements.
struct Overlap {
  std::size_t output = 0;
  std::size_t input = 0;
  bool is_exact = false;  ///< The two have one spec, and either do not meet or are the same elements.
  bool is_sure = false;   ///< They are the same elements.

  bool operator==(const Overlap&) const = default;
};

/// Everything but the expression that decides the kernels.
struct Request {
  std::vector<Spec> inputs{};

  /// One for each output, or none at all. By default an output has the result's type, and this layout.
  std::vector<std::optional<Spec>> outputs{};
  ricci::Layout layout = ricci::Layout::row_major;

  std::optional<DType> dtype{};  ///< For an einsum string only.
  std::vector<Overlap> overlaps{};
  std::int64_t memory_limit = INT64_MAX;
  bool limit_is_given = false;  ///< By the user, who may then prefer slices to a refusal of larger dynamic extents.

  // For index statements only. A name that is read and then assigned may be both an input and an output.
  std::vector<std::string> input_names{};   ///< One for each input.
  std::vector<std::string> output_names{};  ///< By default, what the last statement assigns.
  std::vector<ScalarSpec> scalars{};

  SearchOptions search{};
  order::Store store{};
  Precision precision = Precision::full;
  const Order* order = nullptr;  ///< For an einsum only: what to follow, in place of a search.
};

}  // namespace ricci::compiler
