#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "ricci/tensor.hpp"

namespace ricci::cli {

/// A number as typed. It has a kind, but takes its width from the tensors beside it.
using Literal = std::variant<std::int64_t, std::uint64_t, double, std::complex<double>>;

/// As `parse_number`, but with the whole range of u64, and no bools.
std::optional<Literal> parse_literal(std::string_view text);

/// The type of the number times a tensor of type `beside`, as for a Python number in NumPy.
DType adapt(const Literal& number, DType beside);

/// A rank-0 tensor on the CPU, of a type that `adapt` gave. Throws for an integer that does not fit.
Tensor to_tensor(const Literal& number, DType dtype);

}  // namespace ricci::cli
