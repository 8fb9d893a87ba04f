#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <ranges>
#include <utility>

#include "compiler/analysis/axis_set.hpp"
#include "compiler/analysis/constant_factor.hpp"
#include "compiler/derivatives/differentiate.hpp"
#include "compiler/derivatives/partials.hpp"
#include "compiler/derivatives/tape.hpp"
#include "compiler/derivatives/transpose_windows.hpp"
#include "compiler/derivatives/witnesses.hpp"
#include "compiler/ir/displace.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::derivatives {
namespace {

using ir::call;
using ir::Definition;
using ir::Function;
using ir::Scalar;

/// A shorter sum is not worth a temporary ahead of a scatter.
constexpr double least_contracted_terms = 8;

/// Whether some elements of a cotangent may have no effect, and why.
enum class Gaps : std::uint8_t {
  none,
  flat,    ///< A function such as `relu` is constant there.
  hidden,  ///< A `select` or a filter left them out, so that whatever they were worked out from may be anything.
};

/// The cotangent of a node, at the positions where it is used.
struct Adjoint {
  Scalar value{};
  Scalar is_used = ir::constant(1, DType::boolean);
  bool is_scaled = false;  ///< By a factor that might not be finite.
  Gaps gaps = Gaps::none;
};

/// What one read of a tensor adds to its cotangent.
struct Share {
  Scalar read{};
  std::vector<Scalar> terms{};
  Gaps gaps = Gaps::none;
  std::vector<Scalar> uses{};  ///< Unless it is a factor of a contraction, the condition of each term.
};

/// A tensor of bools that says where a cotangent has no gaps, and the axes of that cotangent which it has.
struct Support {
  ir::TensorId tensor = 0;
  std::vector<std::size_t> places{};
};

Scalar is_zero(const Scalar& value) { return call(Function::equal, {value, ir::constant(0, value.type)}); }

/// If a load reaches each element once at each position on the other axes, the axis of each of its subscripts.
std::optional<std::vector<ir::AxisId>> own_axes(const ir::Tensor& tensor, const Definition& definition,
                                                const Scalar& read) {
  std::vector<ir::AxisId> axes;
  for (const ir::Subscript& subscript : definition.loads[*load_of(read)].subscripts) {
    const std::optional<ir::AxisId> axis = bare_axis(subscript);
    if (!axis || std::ranges::count(axes, *axis) > 0 || definition.axes[*axis].extent != tensor.shape[axes.size()]) {
      return {};
    }
    axes.push_back(*axis);
  }
  return std::holds_alternative<ir::Loaded>(read.node) ? std::optional(axes) : std::nullopt;
}

/// Whether a load whose windows overlap reaches every element of its tensor.
bool covers(const Definition& definition, const ir::Load& load, const ir::Tensor& tensor) {
  return std::ranges::equal(load.subscripts, tensor.shape,
                            [&](const ir::Subscript& subscript, const ir::Extent& extent) {
                              ir::Extent reached = 1;
                              for (const auto& [axis, multiple] : subscript.terms) {
                                reached = reached + (definition.axes[axis].extent + -1) * std::abs(multiple);
                              }
                              return reached == extent;
                            });
}

class Backwards {
 public:
  Backwards(ir::Program& program, std::vector<bool> is_active) : program_(program), is_open_(std::move(is_active)) {}

  /// Those that add up to each tensor's cotangent.
  std::map<ir::TensorId, std::vector<ir::TensorId>> parts;

  void add(Entry entry) {
    Definition& definition = entry.definition;
    const ir::TensorId result = definition.result;
    is_open_[result] = false;
    if (parts[result].empty()) return;
    gaps_ = Gaps::hidden;
    for (const ir::TensorId part : parts[result]) gaps_ = std::min(gaps_, gaps_in_[part]);
    is_live_ = gaps_ != Gaps::none ? read_support(definition) : ir::constant(1, DType::boolean);
    const ir::TensorId cotangent = add_total(program_, result, parts[result]);
    parts[result] = {cotangent};
    if (definition.base && is_open_[*definition.base]) add_to_base(definition, cotangent);
    definition.base.reset();

    const Scalar term = term_of(definition.body);
    const Scalar incoming = projected(read_like_result(program_, definition, cotangent),
                                      ir::is_inexact(term.type) ? term.type : DType::f32);
    shares_.clear();
    if (traversal_of(definition.body)) {
      add_scan(definition, incoming);
    } else if (sums_products(definition)) {
      share_among_factors(definition, incoming);
    } else {
      descend(definition, term,
              {pull_back({entry.weight}, incoming, incoming.type), ir::constant(1, DType::boolean),
               entry.weight.has_value()},
              incoming);
    }
    for (const Share& share : shares_) scatter(definition, share);
  }

 private:
  void add_part(ir::TensorId tensor, Definition part, Gaps gaps) {
    parts[tensor].push_back(part.result = add_like(program_, tensor, "d" + program_.tensors[tensor].name));
    add_derived(program_, std::move(part));
    gaps_in_[parts[tensor].back()] = gaps;
  }

  std::optional<Scalar> read_support(Definition& definition) const {
    const std::vector<ir::TensorId>& own = parts.at(definition.result);
    const auto found = supports_.find(own.front());
    if (own.size() > 1 || found == supports_.end()) return std::nullopt;
    ir::Load element{found->second.tensor};
    for (const std::size_t place : found->second.places) {
      element.subscripts.push_back(destination(definition).subscripts[place]);
    }
    return read(program_, definition, std::move(element));
  }

  /// Conditions are often cheaper than the values that they leave.
  Support add_support(Definition definition, const ir::Part& part, const Share& share) {
    Scalar is_used = share.uses.front();
    for (const Scalar& other : std::span(share.uses).subspan(1)) is_used = call(Function::add, {is_used, other});
    ir::Part condition{.body = both(is_live_.value(), std::move(is_used))};
    if (const Scalar* filter = filter_of(part.body)) condition.body = call(Function::when, {*filter, condition.body});
    std::vector<Scalar> checks;
    take_checks(condition.body, checks);
    for (const ir::AxisId axis : varying_axes(definition, condition.body)) {
      (std::ranges::count(part.kept, axis) > 0 ? condition.kept : condition.reduced).push_back(axis);
    }
    extract(program_, definition, condition, DType::boolean);
    Support support{program_.definitions.back().result};
    for (const ir::AxisId axis : condition.kept) {
      support.places.push_back(std::ranges::find(part.kept, axis) - part.kept.begin());
    }
    return support;
  }

  /// What is replaced has no effect.
  void add_to_base(const Definition& update, ir::TensorId cotangent) {
    Definition cleared = with_body(update, ir::constant(0, program_.tensors[cotangent].type));
    cleared.base = cotangent;
    add_part(update.base.value(), std::move(cleared), Gaps::hidden);
  }

  /// The same scan in the other direction. Each decay then belongs to the step before its own.
  void add_scan(Definition& definition, const Scalar& incoming) {
    const ir::Traversal scan = traversal_of(definition.body).value();
    const ir::AxisId results = scan.results.value();
    const ir::AxisId terms = definition.rank;
    const Scalar term = term_of(definition.body);
    const ir::Call* recurrence = as_call(term, Function::decayed);
    Scalar back = displace(definition.loads, incoming, {{{results, {{{{terms}}}}}}});
    if (recurrence != nullptr) {
      back = call(Function::decayed,
                  {neighbour(program_, definition, conjugate(recurrence->arguments.front()), terms, !scan.is_reversed),
                   std::move(back)});
    }
    const ir::TensorId steps =
        definition.loads[*load_of(recurrence != nullptr ? recurrence->arguments.back() : term)].tensor;
    definition.body = call(Function::when, {ir::up_to(terms, results, !scan.is_reversed), std::move(back)});
    add_part(steps, definition, gaps_);
  }

  void share_among_factors(Definition& definition, const Scalar& incoming) {
    const std::vector<Scalar> factors = factors_of(definition.body);
    for (std::size_t own = 0; own < factors.size(); ++own) {
      if (!follows(definition, factors[own], is_open_)) continue;
      std::vector<Scalar> product = {incoming};
      for (std::size_t other = 0; other < factors.size(); ++other) {
        if (other != own) {
          product.push_back(conjugate(gaps_ == Gaps::hidden ? where_it_counts(definition, factors[other], incoming)
                                                            : factors[other]));
        }
      }
      // Each product is a share by itself, or it would be no contraction.
      add_product(definition, without_casts(factors[own]), product);
    }
  }

  /// A factor that is read through windows gets a convolution if it can. Otherwise the sum that the tensor cores can
  /// take comes first, and only its results are scattered.
  void add_product(Definition& definition, const Scalar& read, const std::vector<Scalar>& factors) {
    const ir::Load element = definition.loads[*load_of(read)];
    Scalar term = product_of(factors);
    const ir::Tensor tensor = program_.tensors[element.tensor];
    if (factors.size() == 2 && !own_axes(tensor, definition, read) && ir::arithmetic_type(tensor.type) == term.type) {
      Definition transposed = definition;
      if (const std::optional<ir::Part> part = transpose_windows(program_, transposed, element, factors)) {
        add_part(element.tensor, narrow(transposed, *part), covers(definition, element, tensor) ? gaps_ : Gaps::hidden);
        return;
      }
      const ir::AxisSet kept = ir::set_of(varying_axes(element));
      const ir::AxisSet summed = ir::apart_from(ir::set_of(varying_axes(definition, term)), kept);
      if (positions(definition.axes, std::vector(summed.begin(), summed.end())) >= least_contracted_terms) {
        Definition outer = definition;
        term = extract(program_, outer, {{kept.begin(), kept.end()}, {summed.begin(), summed.end()}, term}, term.type);
        for (const ir::AxisId axis : summed) outer.axes[axis].extent = 1;
        scatter(std::move(outer), {read, {term}, gaps_});
        return;
      }
    }
    shares_.push_back({read, {std::move(term)}, gaps_});
  }

  /// A factor, but 0 wherever it meets only gaps in the cotangent.
  Scalar where_it_counts(Definition& definition, const Scalar& factor, const Scalar& incoming) {
    ir::Part any{.body = is_live_.value_or(call(Function::logical_not, {is_zero(incoming)}))};
    const std::vector<ir::AxisId> axes = varying_axes(definition, factor);
    if (axes.empty() || is_constant_operand(program_, definition.loads, factor)) return factor;
    for (const ir::AxisId axis : varying_axes(definition, any.body)) {
      (std::ranges::count(axes, axis) > 0 ? any.kept : any.reduced).push_back(axis);
    }
    if (always_has_witness(program_, definition, any)) return factor;
    const Scalar counts = extract(program_, definition, any, DType::boolean);
    return masked(call(Function::add, {counts, call(Function::isfinite, {factor})}), factor);
  }

  void descend(const Definition& definition, const Scalar& node, const Adjoint& adjoint, const Scalar& incoming) {
    if (!follows(definition, node, is_open_)) return;
    if (load_of(node)) {
      add_share(node, adjoint, incoming);
      return;
    }
    for (std::size_t index = 0; index < arguments_of(node).size(); ++index) {
      const Scalar& argument = arguments_of(node)[index];
      if (!follows(definition, argument, is_open_)) continue;
      for (const Partial& partial : partials_of(node, index)) {
        const bool scales = partial.factor && !std::holds_alternative<ir::Constant>(partial.factor->node);
        const Gaps gaps = !partial.where                               ? Gaps::none
                          : as_call(node, Function::select) != nullptr ? Gaps::hidden
                                                                       : Gaps::flat;
        descend(definition, argument,
                {pull_back(partial, adjoint.value, argument.type),
                 partial.where ? both(adjoint.is_used, *partial.where) : adjoint.is_used, adjoint.is_scaled || scales,
                 std::max(adjoint.gaps, gaps)},
                incoming);
      }
    }
  }

  /// A gap in the incoming cotangent is a 0, which must not become a NaN. Any finite product with it stays, since
  /// higher derivatives need that.
  void add_share(const Scalar& read, const Adjoint& adjoint, const Scalar& incoming) {
    Scalar is_used = adjoint.is_used;
    if (gaps_ != Gaps::none && adjoint.is_scaled) {
      is_used = both(std::move(is_used), call(Function::logical_not,
                                              {ir::both(is_zero(incoming), call(Function::isnan, {adjoint.value}))}));
    }
    auto share = std::ranges::find(shares_, read, &Share::read);
    if (share == shares_.end()) share = shares_.insert(share, {read});
    share->gaps = std::max({share->gaps, adjoint.gaps, gaps_});
    share->uses.push_back(adjoint.is_used);
    share->terms.push_back(masked(std::move(is_used), adjoint.value));
  }

  /// Adds an axis for each subscript of a load, and has the condition say that the load reads the element at those.
  Scalar add_element_axes(Definition& definition, std::vector<ir::AxisId>& axes, const Scalar& read,
                          Scalar condition) const {
    const ir::Load& element = definition.loads[*load_of(read)];
    const ir::Tensor& tensor = program_.tensors[element.tensor];
    const std::span<const Scalar> guard = arguments_of(read);
    if (!guard.empty()) condition = both(std::move(condition), guard.front());
    for (std::size_t place = 0; place < tensor.shape.size(); ++place) {
      const ir::Image image{element.subscripts[place], guard.empty() ? ir::constant(0, DType::i64) : guard[1 + place]};
      const std::optional<ir::AxisId> like = bare_axis(image.subscript);
      axes.push_back(definition.axes.size());
      definition.axes.push_back(
          {like ? definition.axes[*like].name + '\'' : fmt::format("i{}", place), tensor.shape[place]});
      if (tensor.shape[place] == ir::Extent(1) && guard.empty()) continue;
      condition = both(std::move(condition), call(Function::equal, {value_of(image), ir::position_of(axes.back())}));
    }
    return condition;
  }

  /// Each element gets the sum of the terms that read it. Where that takes a filter, `lower_filters` solves it.
  void scatter(Definition definition, const Share& share) {
    const ir::Load element = definition.loads[*load_of(share.read)];
    const ir::Tensor tensor = program_.tensors[element.tensor];
    ir::Part part{.body = sum_of(share.terms)};
    const Scalar* filter = filter_of(definition.body);
    Scalar condition = filter == nullptr ? ir::constant(1, DType::boolean) : *filter;
    for (ir::AxisId axis = 0; axis < definition.axes.size(); ++axis) part.reduced.push_back(axis);
    if (const auto axes = own_axes(tensor, definition, share.read)) {
      part.kept = *axes;
      for (const ir::AxisId axis : part.kept) std::erase(part.reduced, axis);
    } else {
      condition = add_element_axes(definition, part.kept, share.read, std::move(condition));
    }
    const bool is_filtered = condition != ir::constant(1, DType::boolean);
    if (is_filtered) {
      part.body = part.reduced.empty() ? masked(condition, part.body) : call(Function::when, {condition, part.body});
    }
    const bool is_elementwise = !is_filtered && part.reduced.empty();
    definition.placement.clear();
    if (ir::part_type(part.body.type) != part.body.type && ir::part_type(tensor.type) == tensor.type) {
      part = {part.kept, {}, projected(extract(program_, definition, part, part.body.type), tensor.type)};
      const Definition whole = std::move(program_.definitions.back());
      program_.definitions.pop_back();
      add_derived(program_, whole);
    }
    // The terms that a scatter drops are known from its positions alone.
    const bool is_scatter = filter != nullptr && filter_of(part.body) != nullptr && condition == *filter &&
                            !with_body(definition, condition).loads.empty();
    const bool has_support =
        ((share.gaps != Gaps::none && is_elementwise) || is_scatter) && is_live_ && !share.uses.empty();
    const std::optional<Support> support =
        has_support ? std::optional(add_support(definition, part, share)) : std::nullopt;
    add_part(element.tensor, narrow(definition, part), is_filtered ? Gaps::hidden : share.gaps);
    if (support) supports_[parts[element.tensor].back()] = *support;
  }

  ir::Program& program_;
  std::vector<bool> is_open_;  ///< The tensors that follow the sources, and whose entries are still to come.

  std::map<ir::TensorId, Gaps> gaps_in_;      ///< For each part of a cotangent.
  std::map<ir::TensorId, Support> supports_;  ///< For some of those that have gaps.

  // For the entry at hand.
  Gaps gaps_ = Gaps::none;
  std::optional<Scalar> is_live_;  ///< False only in a gap, if that is known.
  std::vector<Share> shares_;
};

}  // namespace

std::vector<ir::TensorId> add_gradients(ir::Program& program, std::span<const ir::TensorId> sources,
                                        std::span<const Seed> seeds, const compiler::Request& request) {
  std::vector<ir::TensorId> results(seeds.size());
  std::ranges::transform(seeds, results.begin(), &Seed::tensor);
  Tape tape = record(program, sources, results, request);
  Backwards backwards(program, std::move(tape.is_active));
  for (const Seed& seed : seeds) backwards.parts[seed.tensor].push_back(seed.change);
  for (Entry& entry : std::views::reverse(tape.entries)) backwards.add(std::move(entry));
  std::vector<ir::TensorId> gradients(sources.size());
  std::ranges::transform(sources, gradients.begin(),
                         [&](ir::TensorId source) { return add_total(program, source, backwards.parts[source]); });
  return gradients;
}

}  // namespace ricci::derivatives
