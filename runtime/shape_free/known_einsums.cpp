#include "runtime/shape_free/known_einsums.hpp"

#include <bit>

#include "compiler/order/search.hpp"
#include "compiler/passes/given_order.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/cache/orders.hpp"

namespace ricci::runtime {
namespace {

/// What a map has under a key, or else what `make` gives. That needs a worker's stack and time only for a large einsum.
template <class Value, std::size_t Capacity>
std::shared_ptr<const Value> remembered(BoundedMap<std::shared_ptr<const Value>, Capacity>& map, const Key& key,
                                        const Problem& problem, const auto& make) {
  if (const auto* known = map.find(key.bytes())) return *known;
  std::string bytes(key.bytes());  // A signal handler that runs meanwhile may call Ricci.
  const bool is_large = problem.inputs.size() > order::max_exact_operands;
  auto value = std::make_shared<const Value>(is_large ? on_worker(make) : make());
  return map.put(std::move(bytes), std::move(value));
}

}  // namespace

const KernelLibrary* KnownEinsums::library_for(const std::string& target) {
  if (target != target_) {
    library_ = find_library(target);
    target_ = target;
  }
  return library_;
}

std::shared_ptr<const shape_free::Labelling> KnownEinsums::labelling(const Problem& problem) {
  key_.clear();
  key_.add_expression(problem.expression);
  for (const Spec& input : problem.inputs) key_.add(input.shape.size());
  return remembered(labellings_, key_, problem, [&] { return shape_free::label(problem.expression, problem.inputs); });
}

std::shared_ptr<const order::Tree> KnownEinsums::tree(const Problem& problem, const shape_free::Labelling& labelling,
                                                      DType type, const KernelLibrary& library) {
  const std::size_t operands = problem.inputs.size();
  std::optional<order::GivenTree> given;
  if (problem.order != nullptr) given = {compiler::tree_of_path(*problem.order, operands)};
  if (operands == 1) return lone_;
  if (has_one_order(labelling)) return pair_;

  key_.clear();
  key_.add_expression(problem.expression)
      .add_list(problem.target)
      .add(type)
      .add_ordering(problem.search, problem.order);
  for (const Spec& input : problem.inputs) {
    key_.add(input.dtype).add(input.shape.size());
    for (const std::int64_t extent : input.shape) {
      key_.add(std::bit_cast<std::uint64_t>(shape_free::rounded_extent(extent)));
    }
  }
  return remembered(trees_, key_, problem, [&] {
    order::Finder finder(problem.search, order_store());
    if (given) finder.fix(*given);
    return find_tree(labelling, problem.inputs, type, library.costs().rates(type), finder);
  });
}

}  // namespace ricci::runtime
