// Sums, scaling and inner products, which work on the data once two tensors have the same blocks.
#include <numeric>

#include "compiler/ir/types.hpp"
#include "ricci/block_tensor.hpp"
#include "ricci/statements.hpp"
#include "runtime/blocks/operand.hpp"
#include "runtime/one_shot/planner.hpp"

namespace ricci {
namespace {

Tensor data_on(const BlockStructure& structure, const BlockTensor& tensor, const Options& options) {
  if (tensor.structure() == structure) return tensor.data(options.stream);
  Tensor data = Tensor::empty(tensor.dtype(), {structure.size()}, tensor.device(), options.stream);
  einsum_into("...->...", {tensor}, BlockTensor(structure, data), options);
  return data;
}

}  // namespace

Tensor BlockTensor::to_dense(const Options& options) const {
  Tensor dense = runtime::new_output({dtype(), structure().shape()}, device(), options);
  einsum_into("...->...", {*this}, dense, options);
  return dense;
}

BlockTensor scale(Number alpha, const BlockTensor& a, const Options& options) {
  return {a.structure(), run("y[i] = alpha * a[i]", {{"alpha", alpha}, {"a", a.data(options.stream)}}, options)};
}

BlockTensor add(Number alpha, const BlockTensor& a, Number beta, const BlockTensor& b, const Options& options) {
  const BlockStructure both = united(a.structure(), b.structure());
  return {both,
          run("y[i] = alpha * a[i] + beta * b[i]",
              {{"alpha", alpha}, {"a", data_on(both, a, options)}, {"beta", beta}, {"b", data_on(both, b, options)}},
              options)};
}

BlockTensor conj(const BlockTensor& a, const Options& options) {
  return {a.structure(), run("y[i] = conj(a[i])", {{"a", a.data(options.stream)}}, options)};
}

Tensor inner(const BlockTensor& a, const BlockTensor& b, const Options& options) {
  Tensor total = runtime::new_output({ir::promote(std::array{a.dtype(), b.dtype()})}, a.device(), options);
  Options within = options;
  within.new_output = nullptr;
  LabelLists::Term all(a.structure().rank());
  std::iota(all.begin(), all.end(), 0);
  const bool is_real = ir::part_type(a.dtype()) == a.dtype();
  einsum_into(LabelLists{{all, all}, LabelLists::Term{}}, {is_real ? a : conj(a, within), b}, total, within);
  return total;
}

}  // namespace ricci
