#include "compiler/derivatives/tape.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/analysis/constant_factor.hpp"
#include "compiler/derivatives/cancelling.hpp"
#include "compiler/derivatives/partials.hpp"
#include "compiler/filters/lower_filters.hpp"
#include "compiler/fusion/choose_orders.hpp"
#include "compiler/ir/displace.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/tabulate.hpp"
#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/passes/isolate_factors.hpp"

namespace ricci::derivatives {
namespace {

using ir::call;
using ir::Definition;
using ir::Function;
using ir::Reduction;
using ir::Scalar;

/// A derivative repeats parts of its body, so a part with more calls than this gets a temporary. Fusion undoes that.
constexpr std::size_t most_repeated_calls = 12;

class Recorder {
 public:
  Recorder(ir::Program& program, const compiler::Request& request) : program_(program), request_(request) {}

  Tape tape;

  void add(Definition definition) {
    tape.is_active.resize(program_.tensors.size());
    const bool keeps_change = definition.base && tape.is_active[*definition.base];
    const bool is_empty = std::ranges::count(definition.axes, ir::Extent(0), &ir::Axis::extent) > 0;
    if (!ir::is_inexact(program_.tensors[definition.result].type) || is_empty ||
        !(keeps_change || follows(definition, term_of(definition.body), tape.is_active))) {
      return;
    }
    if (traversal_of(definition.body)) {
      add_scan(std::move(definition));
    } else if (definition.rank == definition.axes.size() || definition.reduction == Reduction::sum) {
      add_sum(std::move(definition));
    } else {
      add_reduction(std::move(definition));
    }
  }

 private:
  void push(Entry entry) {
    tape.is_active.resize(program_.tensors.size());
    tape.is_active[entry.definition.result] = true;
    entry.definition.reduction = Reduction::sum;
    tape.entries.push_back(std::move(entry));
  }

  /// Adds a temporary to the program, and to the tape.
  Scalar store(Definition& definition, const ir::Part& part, Reduction reduction = Reduction::sum) {
    Scalar value = extract(program_, definition, part, part.body.type);
    program_.definitions.back().reduction = reduction;
    add(Definition(program_.definitions.back()));
    return value;
  }

  /// The same for another term in the definition's own reduction.
  Scalar reduce(Definition& definition, Scalar term, Reduction reduction = Reduction::sum) {
    return store(definition,
                 {output_axes(definition), reduced_axes(definition), with_term(definition.body, std::move(term))},
                 reduction);
  }

  void add_elementwise(const Definition& definition, Scalar value) {
    add(narrow(definition, {output_axes(definition), {}, std::move(value)}));
  }

  /// Returns the calls that are left in the value.
  std::size_t shorten(Definition& definition, Scalar& value) {
    if (!std::holds_alternative<ir::Call>(value.node)) return 0;
    const bool repeats = as_call(value, Function::add) == nullptr && as_call(value, Function::subtract) == nullptr &&
                         as_call(value, Function::cast) == nullptr;
    std::size_t calls = as_call(value, Function::cast) == nullptr ? 1 : 0;
    for (Scalar& argument : arguments_of(value)) {
      const std::size_t inside = ir::is_inexact(argument.type) ? shorten(definition, argument) : 0;
      if (repeats && inside > most_repeated_calls) {
        argument = store(definition, {varying_axes(definition, argument), {}, argument});
      } else {
        calls += inside;
      }
    }
    return calls;
  }

  /// A contraction over a divisor that is the same in all its terms. The result y is x / u, and changes as
  /// (x - y * u) / u does if y and that last u are held fixed. So the divisor's gradient needs no term.
  bool add_quotient(Definition definition) {
    const ir::Call* quotient = as_call(definition.body, Function::divide);
    if (quotient == nullptr || !sums_products(with_body(definition, quotient->arguments.front()))) return false;
    const auto [terms, divisor] = std::pair(quotient->arguments.front(), quotient->arguments.back());
    const std::vector<ir::AxisId> axes = varying_axes(definition, divisor);
    if (!axes.empty() && axes.back() >= definition.rank) return false;
    const Scalar total = reduce(definition, terms);
    const Scalar fixed = extract(program_, definition, {axes, {}, divisor}, divisor.type);
    const Scalar share = call(Function::multiply, {read_like_result(program_, definition, definition.result), divisor});
    push({narrow(
        definition,
        {output_axes(definition), {}, call(Function::divide, {call(Function::subtract, {total, share}), fixed})})});
    return true;
  }

  /// A product with a constant is summed first along the axes that its filter lacks, and so is a contraction.
  bool add_filtered_constant(Definition definition) {
    const Scalar* filter = filter_of(definition.body);
    if (filter == nullptr || !find_constant_factor(program_, definition)) return false;
    const ir::AxisSet tested = ir::set_of(varying_axes(definition, *filter));
    ir::Part inner{.body = term_of(definition.body)};
    for (const ir::AxisId axis : varying_axes(definition, inner.body)) {
      (axis < definition.rank || tested.contains(axis) ? inner.kept : inner.reduced).push_back(axis);
    }
    if (inner.reduced.empty()) return false;
    std::vector<ir::AxisId> outer = reduced_axes(definition);
    std::erase_if(outer, [&](ir::AxisId axis) { return std::ranges::count(inner.reduced, axis) > 0; });
    Scalar term = store(definition, inner);
    push({narrow(definition, {output_axes(definition), outer, with_term(definition.body, std::move(term))})});
    return true;
  }

  void add_sum(Definition definition) {
    if (add_quotient(definition) || add_filtered_constant(definition)) return;
    if (!sums_products(definition)) {
      Scalar term = term_of(definition.body);
      shorten(definition, term);
      definition.body = with_term(definition.body, std::move(term));
    } else {
      std::vector<Scalar> factors = factors_of(definition.body);
      for (Scalar& factor : factors) {
        if (std::holds_alternative<ir::Loaded>(without_casts(factor).node)) continue;
        factor = tabulate(program_, definition, factor);
        add(Definition(program_.definitions.back()));
      }
      definition.body = product_of(factors);
      const auto varies = [&](const Scalar& factor) { return !varying_axes(definition, factor).empty(); };
      if (std::ranges::count_if(factors, varies) > 2 && add_in_pairs(with_body(definition, definition.body))) return;
    }
    push({std::move(definition)});
  }

  /// A product with a constant stays whole, so that its derivatives can leave out the same zeros.
  bool add_in_pairs(const Definition& product) {
    if (find_constant_factor(program_, product)) return false;
    constexpr auto products = compiler::Products::contractions;
    ir::Program alone = compiler::isolate_factors({program_.tensors, {product}}, products);
    order::Finder finder(request_.search, request_.store);
    const auto orders = choose_orders(alone, products, {}, {}, finder);
    if (!orders) return false;
    alone = order_contractions(std::move(alone), products, *orders).program;
    double bytes = 0;
    for (const ir::Tensor& tensor : std::span(alone.tensors).subspan(program_.tensors.size())) {
      bytes += 2 * static_cast<double>(dense_bytes(tensor));
    }
    if (bytes > static_cast<double>(request_.memory_limit)) return false;

    program_.tensors = std::move(alone.tensors);
    for (Definition& step : alone.definitions) {
      if (step.result != product.result) program_.definitions.push_back(step);
      tape.is_active.resize(program_.tensors.size());
      if (follows(step, step.body, tape.is_active)) push({std::move(step)});
    }
    return true;
  }

  /// A value that no derivative passes through.
  Scalar fixed_total(Definition& definition, Scalar term) {
    const DType type = term.type;
    Scalar value =
        extract(program_, definition,
                {output_axes(definition), reduced_axes(definition), with_term(definition.body, std::move(term))}, type);
    program_.definitions.back().reduction = Reduction::sum;
    return value;
  }

  void add_reduction(Definition definition) {
    const Scalar term = term_of(definition.body);
    const Scalar result = read_like_result(program_, definition, definition.result);
    if (definition.reduction == Reduction::prod && is_marked(definition.body)) {
      add_filtered_product(std::move(definition));
    } else if (definition.reduction == Reduction::prod) {
      add_product(std::move(definition));
    } else if (definition.reduction == Reduction::logsumexp) {
      Scalar weight = call(Function::exp, {call(Function::subtract, {term, result})});
      push({std::move(definition), std::move(weight)});
    } else {
      const Scalar counts =
          definition.reduction == Reduction::mean ? ir::constant(1, DType::boolean) : is_peak(term, result);
      const Scalar total = reduce(definition, masked(counts, term));
      add_elementwise(definition, call(Function::divide, {total, count_of(definition, counts, term.type)}));
    }
  }

  static Scalar is_peak(const Scalar& term, const Scalar& peak) {
    return call(Function::add, {call(Function::equal, {term, peak}), call(Function::isnan, {term})});
  }

  /// At least 1.
  Scalar count_of(Definition& definition, const Scalar& counts, DType type) {
    if (is_marked(definition.body) || !std::holds_alternative<ir::Constant>(counts.node)) {
      return cast(call(Function::max, {fixed_total(definition, cast(counts, DType::i64)), ir::constant(1, DType::i64)}),
                  type);
    }
    ir::Size count = 1;
    for (const ir::AxisId axis : reduced_axes(definition)) count = count * definition.axes[axis].extent;
    return count.is_static() ? ir::constant(count.value, type)
                             : cast(value_of(count, program_, definition.loads), type);
  }

  /// It is the last of the running products, whose derivatives need no division.
  void add_product(Definition definition) {
    std::vector<ir::AxisId> kept = output_axes(definition);
    const ir::AxisId axis = definition.rank;
    std::vector<ir::AxisId> others = reduced_axes(definition);
    std::erase(others, axis);
    Scalar term = definition.body;
    kept.push_back(axis);
    if (!others.empty()) term = store(definition, {kept, others, term}, Reduction::prod);
    if (definition.axes[axis].extent != ir::Extent(1)) {
      kept.back() = definition.axes.size();
      definition.axes.push_back(definition.axes[axis]);
      term = store(definition, {kept, {axis}, call(Function::when, {ir::up_to(axis, kept.back(), true), term})},
                   Reduction::prod);
    }
    add_elementwise(definition, displace(definition.loads, term, {{{kept.back(), {}}}}));
  }

  /// The product of the terms that are not 0, times that of the zeros. Up to two zeros are multiplied through their
  /// sums, so that the first two derivatives are exact.
  void add_filtered_product(Definition definition) {
    const Scalar term = term_of(definition.body);
    const auto number = [&](std::int64_t value) { return ir::constant(value, term.type); };
    const Scalar is_zero = call(Function::equal, {term, number(0)});
    const Scalar nonzero = call(Function::select, {is_zero, number(1), term});
    const Scalar rest =
        extract(program_, definition,
                {output_axes(definition), reduced_axes(definition), with_term(definition.body, nonzero)}, term.type);
    Definition others = program_.definitions.back();
    const Scalar weight =
        call(Function::divide, {read_like_result(program_, others, others.result), term_of(others.body)});
    push({std::move(others), weight});

    const Scalar zeros = fixed_total(definition, cast(is_zero, DType::i64));
    const Scalar sum = reduce(definition, masked(is_zero, term));
    const Scalar squares = reduce(definition, masked(is_zero, call(Function::multiply, {term, term})));
    const Scalar pair =
        call(Function::divide, {call(Function::subtract, {call(Function::multiply, {sum, sum}), squares}), number(2)});
    const auto are = [&](std::int64_t count) {
      return call(Function::equal, {zeros, ir::constant(count, DType::i64)});
    };
    const Scalar factor =
        call(Function::select, {are(0), number(1), call(Function::select, {are(1), sum, masked(are(2), pair)})});
    add_elementwise(definition, call(Function::multiply, {rest, factor}));
  }

  void add_scan(Definition definition) {
    const ir::Traversal scan = traversal_of(definition.body).value();
    const ir::AxisId terms = definition.rank;
    const ir::AxisId results = scan.results.value();
    const Scalar term = term_of(definition.body);
    const Scalar own = displace(definition.loads, read_like_result(program_, definition, definition.result),
                                {{{results, {{{{terms}}}}}}});
    const Scalar before = neighbour(program_, definition, own, terms, scan.is_reversed);
    const Scalar one = ir::constant(1, term.type);
    if (const ir::Call* recurrence = as_call(term, Function::decayed)) {
      const Scalar& decay = recurrence->arguments.front();
      add_steps(std::move(definition), call(Function::fma, {decay, before, recurrence->arguments.back()}), decay);
    } else if (definition.reduction == Reduction::sum) {
      add_steps(std::move(definition), term, std::nullopt);
    } else if (definition.reduction == Reduction::prod) {
      const Scalar has_before = arguments_of(before).front();
      add_steps(std::move(definition),
                call(Function::multiply, {term, call(Function::select, {has_before, before, one})}),
                masked(has_before, term));
    } else {
      // The mean of the terms that have been equal to the extreme since it last changed.
      const Scalar stays = cast(call(Function::equal, {own, before}), term.type);
      const Scalar counts = is_peak(term, own);
      const Scalar total = reduce(definition, call(Function::decayed, {stays, masked(counts, term)}));
      const Scalar count = fixed_total(definition, call(Function::decayed, {stays, cast(counts, term.type)}));
      add_elementwise(definition, call(Function::divide, {total, count}));
    }
  }

  /// `step` changes as a result does if the one before it is held fixed. Its own value is never needed.
  void add_steps(Definition definition, const Scalar& step, std::optional<Scalar> decay) {
    std::vector<ir::AxisId> kept = output_axes(definition);
    kept[traversal_of(definition.body).value().results.value()] = definition.rank;
    Scalar term = extract(program_, definition, {kept, {}, step}, step.type);
    Definition steps = std::move(program_.definitions.back());
    program_.definitions.pop_back();
    push({std::move(steps)});
    if (decay) term = call(Function::decayed, {std::move(*decay), std::move(term)});
    push({with_body(definition, with_term(definition.body, std::move(term)))});
  }

  ir::Program& program_;
  const compiler::Request& request_;
};

}  // namespace

Tape record(ir::Program& program, std::span<const ir::TensorId> sources, std::span<const ir::TensorId> results,
            const compiler::Request& request) {
  program = compiler::find_scans(std::move(program));
  std::vector<bool> matters(program.tensors.size());
  for (const ir::TensorId result : results) matters[result] = true;
  for (const Definition& definition : std::views::reverse(program.definitions)) {
    if (!matters[definition.result]) continue;
    for (const ir::TensorId read : tensors_read(definition)) matters[read] = true;
  }
  for (std::size_t index = 0; index < program.definitions.size(); ++index) {
    const Definition& definition = program.definitions[index];
    const bool is_extreme = definition.reduction == Reduction::min || definition.reduction == Reduction::max;
    if (is_extreme && matters[definition.result] && cancels(program, index, results)) {
      matters[definition.result] = false;
    }
  }
  Recorder recorder(program, request);
  recorder.tape.is_active.resize(program.tensors.size());
  for (const ir::TensorId source : sources) recorder.tape.is_active[source] = true;
  for (Definition& definition : std::exchange(program.definitions, {})) {
    program.definitions.push_back(definition);
    if (matters[definition.result]) recorder.add(std::move(definition));
  }
  recorder.tape.is_active.resize(program.tensors.size());
  return std::move(recorder.tape);
}

bool follows(const Definition& definition, const Scalar& value, const std::vector<bool>& is_marked) {
  if (!ir::is_inexact(value.type)) return false;
  if (const auto load = load_of(value)) {
    const ir::TensorId tensor = definition.loads[*load].tensor;
    return tensor < is_marked.size() && is_marked[tensor];
  }
  return std::ranges::any_of(arguments_of(value),
                             [&](const Scalar& argument) { return follows(definition, argument, is_marked); });
}

bool sums_products(const Definition& definition) {
  return definition.rank < definition.axes.size() && compiler::is_among(compiler::Products::contractions, definition);
}

Scalar neighbour(const ir::Program& program, Definition& definition, const Scalar& value, ir::AxisId axis,
                 bool is_later) {
  const ir::Image image{{{{axis}}, is_later ? 1 : -1}};
  const Scalar is_inside =
      is_later
          ? call(Function::less, {value_of(image), value_of(definition.axes[axis].extent, program, definition.loads)})
          : call(Function::greater_equal, {value_of(image), ir::constant(0, DType::i64)});
  const Scalar moved = displace(definition.loads, value, {{{axis, image}}, is_inside});
  return std::holds_alternative<ir::GuardedLoad>(moved.node) && std::holds_alternative<ir::Loaded>(value.node)
             ? moved
             : masked(is_inside, moved);
}

Scalar read_like_result(const ir::Program& program, Definition& definition, ir::TensorId tensor) {
  const Scalar value = read(program, definition, {tensor, destination(definition).subscripts});
  return cast(value, ir::arithmetic_type(value.type));
}

ir::TensorId add_like(ir::Program& program, ir::TensorId like, std::string name) {
  const ir::TensorId added =
      add_temporary(program, ir::arithmetic_type(program.tensors[like].type), program.tensors[like].shape);
  program.tensors[added].name = std::move(name);
  return added;
}

ir::TensorId add_filled(ir::Program& program, ir::TensorId like, std::int64_t value) {
  const ir::TensorId added = add_like(program, like, "d" + program.tensors[like].name);
  program.definitions.push_back(
      with_body(copy_of(program, like, added), ir::constant(value, program.tensors[added].type)));
  return added;
}

ir::TensorId add_total(ir::Program& program, ir::TensorId like, std::span<const ir::TensorId> parts) {
  if (parts.empty()) return add_filled(program, like, 0);
  const ir::TensorId added = add_like(program, like, "d" + program.tensors[like].name);
  Definition total = copy_of(program, parts.front(), added);
  std::vector<Scalar> terms;
  terms.reserve(parts.size());
  for (const ir::TensorId part : parts) {
    terms.push_back(projected(read_like_result(program, total, part), program.tensors[added].type));
  }
  program.definitions.push_back(with_body(total, sum_of(terms)));
  return added;
}

void add_derived(ir::Program& program, Definition definition) {
  std::vector<Scalar> checks;
  take_checks(definition.body, checks);
  program.definitions.push_back(with_body(definition, definition.body));
}

Scalar sum_of(std::span<const Scalar> terms) {
  if (terms.size() == 1) return terms.front();
  return call(Function::add, {sum_of(terms.first(terms.size() / 2)), sum_of(terms.subspan(terms.size() / 2))});
}

}  // namespace ricci::derivatives
