#include "compiler/passes/gather_products.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/order/search.hpp"

namespace ricci::compiler {
namespace {

using ir::Function;
using ir::Scalar;

/// The product of the factors over that of the divisors.
struct Fraction {
  std::vector<Scalar> factors{};
  std::vector<Scalar> divisors{};
};

void append_parts(Fraction& fraction, const Scalar& scalar) {
  for (Scalar& factor : factors_of(scalar)) {
    if (const ir::Call* quotient = as_call(factor, Function::divide)) {
      append_parts(fraction, quotient->arguments[0]);
      fraction.divisors.push_back(quotient->arguments[1]);
    } else {
      fraction.factors.push_back(std::move(factor));
    }
  }
}

Fraction fraction_of(const Scalar& scalar) {
  Fraction fraction;
  append_parts(fraction, scalar);
  return fraction;
}

bool is_sum(const ir::Definition& definition) {
  return definition.reduction == ir::Reduction::sum && definition.rank < definition.axes.size();
}

/// Takes in the factors of the products that only this sum reads.
class Merger {
 public:
  explicit Merger(const ir::Program& program) : reads_(count_reads(program)), producers_(program.tensors.size()) {}

  void offer(const ir::Program& program, const ir::Definition& definition) {
    const ir::Tensor& result = program.tensors[definition.result];
    const bool is_product = as_call(definition.body, Function::multiply) != nullptr ||
                            as_call(definition.body, Function::divide) != nullptr;
    const bool distributes = definition.reduction == ir::Reduction::sum || definition.rank == definition.axes.size();
    if (is_product && distributes && result.role == ir::Role::temporary && reads_[definition.result] == 1 &&
        result.type == definition.body.type && definition.placement.empty()) {
      producers_[definition.result] = &definition;
    }
  }

  /// Only up to the number of factors for which the best order is sure to be found, so that none is lost.
  void merge_into(ir::Definition& sum) const {
    Fraction fraction = fraction_of(sum.body);
    for (std::size_t index = 0; index < fraction.factors.size();) {
      const ir::Definition* producer = producer_of(sum, fraction.factors[index]);
      if (producer == nullptr ||
          fraction.factors.size() + fraction_of(producer->body).factors.size() - 1 > order::max_exact_operands) {
        ++index;
        continue;
      }
      const ir::Load load = sum.loads[*load_of(fraction.factors[index])];
      Fraction inner = fraction_of(inline_body(sum, *producer, load.subscripts));
      const auto place = fraction.factors.erase(fraction.factors.begin() + static_cast<std::ptrdiff_t>(index));
      fraction.factors.insert(place, inner.factors.begin(), inner.factors.end());
      fraction.divisors.insert(fraction.divisors.end(), inner.divisors.begin(), inner.divisors.end());
    }
    Scalar body = ir::product_of(fraction.factors);
    for (const Scalar& divisor : fraction.divisors) body = ir::call(Function::divide, {std::move(body), divisor});
    sum = with_body(sum, std::move(body));
  }

 private:
  const ir::Definition* producer_of(const ir::Definition& sum, const Scalar& factor) const {
    if (!std::holds_alternative<ir::Loaded>(factor.node)) return nullptr;
    const ir::Load& load = sum.loads[*load_of(factor)];
    // Through a window, the producer's work would be done again for each position in it.
    const auto is_window = [](const ir::Subscript& subscript) { return subscript.terms.size() > 1; };
    return std::ranges::any_of(load.subscripts, is_window) ? nullptr : producers_[load.tensor];
  }

  std::vector<std::size_t> reads_;
  std::vector<const ir::Definition*> producers_;
};

/// Divides the smallest factor that varies along all the divisor's axes. Failing that, its reciprocal is a factor.
void absorb_divisor(const ir::Definition& definition, std::vector<Scalar>& factors, const Scalar& divisor) {
  const std::vector<ir::AxisId> needed = varying_axes(definition, divisor);
  Scalar* host = nullptr;
  double least = 0;
  for (Scalar& factor : factors) {
    const std::vector<ir::AxisId> axes = varying_axes(definition, factor);
    const double size = positions(definition.axes, axes);
    if (!std::ranges::includes(axes, needed) || (host != nullptr && size >= least)) continue;
    host = &factor;
    least = size;
  }
  if (host != nullptr) {
    *host = ir::call(Function::divide, {*host, divisor});
  } else {
    factors.push_back(ir::call(Function::rcp, {divisor}));
  }
}

/// Appends the sum, and a definition for what is applied to its total, if anything is.
void factor_out(ir::Program& program, ir::Definition sum) {
  const auto is_summed = [&](const Scalar& scalar) {
    const std::vector<ir::AxisId> axes = varying_axes(sum, scalar);
    return !axes.empty() && axes.back() >= sum.rank;
  };
  const Fraction all = fraction_of(sum.body);
  std::vector<Scalar> inside;
  Fraction outside;
  for (const Scalar& factor : all.factors) (is_summed(factor) ? inside : outside.factors).push_back(factor);
  if (inside.empty()) {
    program.definitions.push_back(std::move(sum));
    return;
  }
  for (const Scalar& divisor : all.divisors) {
    if (is_summed(divisor)) {
      absorb_divisor(sum, inside, divisor);
    } else {
      outside.divisors.push_back(divisor);
    }
  }
  ir::Part terms{.reduced = reduced_axes(sum), .body = ir::product_of(inside)};
  if (outside.factors.empty() && outside.divisors.empty()) {
    program.definitions.push_back(with_body(sum, std::move(terms.body)));
    return;
  }
  terms.kept = varying_axes(sum, terms.body);
  std::erase_if(terms.kept, [&](ir::AxisId axis) { return axis >= sum.rank; });
  outside.factors.push_back(extract(program, sum, terms, terms.body.type));
  Scalar total = ir::product_of(outside.factors);
  for (const Scalar& divisor : outside.divisors) total = ir::call(Function::divide, {std::move(total), divisor});
  program.definitions.push_back(narrow(sum, {output_axes(sum), {}, std::move(total)}));
}

}  // namespace

ir::Program gather_products(ir::Program program) {
  Merger merger(program);
  for (ir::Definition& definition : program.definitions) {
    if (is_sum(definition)) merger.merge_into(definition);
    merger.offer(program, definition);
  }
  for (ir::Definition& definition : std::exchange(program.definitions, {})) {
    if (is_sum(definition)) {
      factor_out(program, std::move(definition));
    } else {
      program.definitions.push_back(std::move(definition));
    }
  }
  return program;
}

}  // namespace ricci::compiler
