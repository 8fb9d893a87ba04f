#include "compiler/first_revision.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

#include <array>
#include "compiler/frontend/build_program.hpp"
#include "compiler/frontend/interface.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/passes/gather_products.hpp"
#include "compiler/pipeline.hpp"

namespace ricci::compiler {
namespace {

using ir::Function;
using ir::Scalar;

bool has_floats(const Scalar& value) { return ir::class_of(value.type) >= ir::TypeClass::floating; }

bool rounds_in_order(const ir::Definition& definition) {
  return definition.rank < definition.axes.size() && has_floats(definition.body) &&
         definition.reduction != ir::Reduction::min && definition.reduction != ir::Reduction::max;
}

/// Revision 1 let back ends fuse a product into any sum. That shows where the product is also seen rounded, or is
/// taken from another.
class ProductCensus {
 public:
  explicit ProductCensus(const ir::Program& program) : named_(program.tensors.size()), reads_(count_reads(program)) {
    for (const ir::Definition& definition : program.definitions) add(definition);
  }

  bool may_differ() const {
    return cancel_ || std::ranges::any_of(products_, [](const auto& product) {
             return product.second.is_added && product.second.sightings > 1;
           });
  }

 private:
  struct Product {
    std::size_t sightings = 0;
    bool is_added = false;
  };

  /// Products of the same tensors count as one.
  Product* product_at(const ir::Definition& definition, const Scalar& value) {
    if (std::holds_alternative<ir::Loaded>(value.node)) return named_[definition.loads[*load_of(value)].tensor];
    if (as_call(value, Function::neg) != nullptr || as_call(value, Function::fence) != nullptr) {
      return product_at(definition, arguments_of(value).front());
    }
    if (!is_product(value)) return nullptr;
    return &products_[to_string(value, [&](const Scalar& leaf) {
      const auto load = load_of(leaf);
      return load ? '#' + std::to_string(definition.loads[*load].tensor) : std::string("#");
    })];
  }

  static bool is_product(const Scalar& value) {
    return has_floats(value) && !fused_factors(Function::add, value).empty();
  }

  void add(const ir::Definition& definition) {
    for_each_node(definition.body, [&](const Scalar& node) {
      if (is_product(node)) {
        Product& product = *product_at(definition, node);
        ++product.sightings;
        product.is_added = product.is_added || ir::class_of(node.type) == ir::TypeClass::complex;
      }
      if (as_call(node, Function::add) == nullptr && as_call(node, Function::subtract) == nullptr) return;
      const std::span<const Scalar> sides = arguments_of(node);
      const std::array found = {product_at(definition, sides[0]), product_at(definition, sides[1])};
      for (Product* product : found) {
        if (product != nullptr) product->is_added = true;
      }
      const bool is_difference =
          as_call(node, Function::subtract) != nullptr ||
          std::ranges::any_of(sides, [](const Scalar& side) { return as_call(side, Function::neg); });
      cancel_ = cancel_ || (is_difference && found[0] != nullptr && found[1] != nullptr);
    });
    Product* whole = product_at(definition, definition.body);
    if (whole == nullptr) return;
    const bool is_summed = rounds_in_order(definition) && definition.reduction == ir::Reduction::sum;
    if (is_summed && load_of(definition.body)) whole->is_added = true;
    // A scale in a sum is applied to its total, which so becomes a product.
    const auto is_scale = [&](const Scalar& factor) {
      const std::vector<ir::AxisId> axes = varying_axes(definition, factor);
      return axes.empty() || axes.back() < definition.rank;
    };
    if (definition.rank == definition.axes.size() ||
        (is_summed && std::ranges::any_of(factors_of(definition.body), is_scale))) {
      named_[definition.result] = whole;
      whole->sightings += std::max<std::size_t>(reads_[definition.result], 1) - 1;
    }
  }

  std::map<std::string, Product> products_;
  std::vector<Product*> named_;
  std::vector<std::size_t> reads_;
  bool cancel_ = false;
};

/// Revision 1 made tables for every value between a sum's least and its greatest.
bool divides_a_strided_sum(const ir::Definition& definition) {
  bool found = false;
  for_each_node(definition.body, [&](const Scalar& node) {
    if (as_call(node, Function::modulo) == nullptr && as_call(node, Function::floor_divide) == nullptr) return;
    const auto* position = std::get_if<ir::Position>(&arguments_of(node).front().node);
    found = found || (position != nullptr && position->subscript.terms.size() > 1 &&
                      std::ranges::any_of(position->subscript.terms,
                                          [](const auto& term) { return std::abs(term.coefficient) > 1; }));
  });
  return found;
}

bool sums_dynamically(const ir::Definition& definition) {
  return rounds_in_order(definition) && std::ranges::any_of(reduced_axes(definition), [&](ir::AxisId axis) {
           return !definition.axes[axis].extent.is_static();
         });
}

}  // namespace

FirstRevisionRisks first_revision_risks(Expression expression, const Request& request) {
  ir::Program program = build_program(expression, request);
  FirstRevisionRisks risks{.has_dynamic_sum = std::ranges::any_of(program.definitions, sums_dynamically)};
  if (program.is_revised) risks.reason = "follows older rules for types or extents";
  if (program.is_revised || !is_program(expression)) return risks;

  program = tidy_statements(std::move(program));
  const std::vector<std::size_t> reads = count_reads(program);
  risks.shares_a_sum = std::ranges::any_of(program.definitions, [&](const ir::Definition& definition) {
    return rounds_in_order(definition) && reads[definition.result] > 1;
  });
  if (keeps_a_scale(program)) risks.reason = "may move a scale that keeps values in range";
  if (ProductCensus(program).may_differ()) risks.reason = "may round a product in one place and not in another";
  if (std::ranges::any_of(program.definitions, divides_a_strided_sum)) risks.reason = "may read outside a tensor";
  return risks;
}

}  // namespace ricci::compiler
