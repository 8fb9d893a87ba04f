#pragma once

#include <concepts>
#include <initializer_list>
#include <span>

#include "ricci/expression.hpp"
#include "ricci/options.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// Evaluates an einsum into a new row-major tensor on the operands' device, compiling it on first use.
Tensor einsum(Expression expression, std::span<const Tensor> operands, const Options& options = {});

inline Tensor einsum(Expression expression, std::initializer_list<Tensor> operands, const Options& options = {}) {
  return einsum(expression, std::span(operands), options);
}

template <std::same_as<Tensor>... More>
Tensor einsum(Expression expression, const Tensor& first, const More&... more) {
  return einsum(expression, {first, more...}, Options{});
}

/// Evaluates an einsum into `output`, which may have any strides and type, and may overlap the operands.
void einsum_into(Expression expression, std::span<const Tensor> operands, const Tensor& output,
                 const Options& options = {});

inline void einsum_into(Expression expression, std::initializer_list<Tensor> operands, const Tensor& output,
                        const Options& options = {}) {
  einsum_into(expression, std::span(operands), output, options);
}

}  // namespace ricci
#pragma GCC visibility pop
