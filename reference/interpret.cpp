#include "reference/interpret.hpp"

#include <algorithm>
#include <array>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/overloaded.hpp"
#include "reference/reductions.hpp"

namespace ricci::reference {
namespace {

Shape extents_of(std::span<const ir::Axis> axes) {
  Shape shape;
  for (const ir::Axis& axis : axes) shape.push_back(axis.extent.value);
  return shape;
}

Shape shape_of(const ir::Tensor& tensor) {
  Shape shape;
  for (const ir::Extent& extent : tensor.shape) shape.push_back(extent.value);
  return shape;
}

/// A division counts twice, since it may become a product with a reciprocal.
int count_factors(const ir::Scalar& scalar) {
  const bool divides = as_call(scalar, ir::Function::divide) != nullptr;
  if (!divides && as_call(scalar, ir::Function::multiply) == nullptr) return 1;
  return count_factors(arguments_of(scalar)[0]) + count_factors(arguments_of(scalar)[1]) + (divides ? 1 : 0);
}

class Interpreter {
 public:
  Interpreter(const ir::Program& program, Precision precision, Rounding rounding)
      : program_(&program), precision_(precision), rounding_(rounding), tensors_(program.tensors.size()) {}

  Outcome run(std::span<const Operand> inputs, std::span<const Wide> words) {
    for (ir::TensorId id = 0; id < tensors_.size(); ++id) {
      const ir::Tensor& tensor = program_->tensors[id];
      if (tensor.role == ir::Role::scalar) tensors_[id] = {{words[tensor.position]}};
      if (tensor.role != ir::Role::input) continue;
      for (const Wide value : read(inputs[tensor.position])) tensors_[id].push_back({value});
    }
    for (const ir::Definition& definition : program_->definitions) define(definition);
    for (ir::TensorId id = 0; id < tensors_.size(); ++id) {
      const ir::Tensor& tensor = program_->tensors[id];
      if (tensor.role != ir::Role::output) continue;
      outcome_.outputs.resize(std::max(outcome_.outputs.size(), tensor.position + 1));
      outcome_.outputs[tensor.position] = {spec_of(tensor), std::move(tensors_[id])};
    }
    return std::move(outcome_);
  }

 private:
  void define(const ir::Definition& definition) {
    const ir::Tensor& result = program_->tensors[definition.result];
    const std::span axes(definition.axes);
    const ir::Load stored = destination(definition);
    const DType type = definition.body.type;
    const bool finds = definition.reduction == ir::Reduction::argmin || definition.reduction == ir::Reduction::argmax;
    const int factors = count_factors(term_of(definition.body));

    definition_ = &definition;
    position_.assign(axes.size(), 0);
    tensors_[definition.result].resize(ir::element_count(shape_of(result)));
    if (definition.base) {
      const DType old = program_->tensors[*definition.base].type;
      std::ranges::transform(tensors_[*definition.base], tensors_[definition.result].begin(),
                             [&](const Estimate& kept) { return estimate_cast(kept, old, result.type); });
    }
    for_each_position(extents_of(axes.first(definition.rank)), [&](const Shape& outer) {
      std::ranges::copy(outer, position_.begin());
      element(stored) = estimate_cast(reduce(definition, factors), finds ? DType::i64 : type, result.type);
    });
  }

  Estimate reduce(const ir::Definition& definition, int factors) {
    const ir::Scalar* filter = filter_of(definition.body);
    const ir::Scalar& term = term_of(definition.body);
    const ir::Call* recurrence = as_call(term, ir::Function::decayed);
    const bool copies = definition.rank == definition.axes.size() && definition.reduction == ir::Reduction::sum;
    if (copies && filter == nullptr) return evaluate(term);

    std::vector<Estimate> terms;
    std::vector<Estimate> decays;
    Shape places;
    bool is_decided = true;
    for_each_position(extents_of(std::span(definition.axes).subspan(definition.rank)), [&](const Shape& inner) {
      std::ranges::copy_backward(inner, position_.end());
      const Estimate passes = filter == nullptr ? Estimate{1.0L} : evaluate(*filter);
      is_decided = is_decided && passes.is_decided();
      if (passes.value == Wide()) return;
      if (recurrence != nullptr) decays.push_back(evaluate(recurrence->arguments.front()));
      terms.push_back(evaluate(recurrence != nullptr ? recurrence->arguments.back() : term));
      places.push_back(inner.empty() ? 0 : inner.back());
    });
    if (recurrence != nullptr) {
      if (traversal_of(definition.body).value().is_reversed) {
        std::ranges::reverse(terms);
        std::ranges::reverse(decays);
      }
      return estimate_recurrence(term.type, decays, terms);
    }
    const ir::Numerics numerics = {rounding_ == Rounding::of_factors && has_bits_to_lose(term)
                                       ? definition.numerics.round_factors_to
                                       : std::nullopt,
                                   precision_};
    Estimate value = estimate_reduction(definition.reduction, term.type, terms, factors, numerics);
    if (definition.reduction >= ir::Reduction::argmin && !terms.empty()) {
      value.value = static_cast<long double>(places.at(to_bits(value.value.real())));
    }
    return is_decided ? value : undecided(value.value);
  }

  /// Whether some factor is neither a constant nor an input of 16 bits.
  bool has_bits_to_lose(const ir::Scalar& product) const {
    if (count_factors(product) > 1) {
      return has_bits_to_lose(arguments_of(product)[0]) || has_bits_to_lose(arguments_of(product)[1]);
    }
    const ir::Scalar& value = without_casts(product);
    const auto load = load_of(value);
    if (!load) return !std::holds_alternative<ir::Constant>(value.node);
    return !ir::is_narrow_float(value.type) ||
           program_->tensors[definition_->loads[*load].tensor].role != ir::Role::input;
  }

  Estimate& element(const ir::Load& load, std::span<const Estimate> shifts = {}) {
    const std::vector<ir::Extent>& shape = program_->tensors[load.tensor].shape;
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto shift = shifts.empty() ? 0 : to_bits(shifts[axis].value.real());
      const auto index = static_cast<std::int64_t>(value_of(load.subscripts[axis], position_) + shift);
      ensure(index >= 0 && index < shape[axis].value, "a load stays inside its tensor");
      offset = offset * shape[axis].value + index;
    }
    return tensors_[load.tensor].at(offset);
  }

  Estimate evaluate(const ir::Scalar& scalar) {
    return std::visit(
        Overloaded{[&](const ir::Constant& constant) { return Estimate{value_of(constant, scalar.type)}; },
                   [&](const ir::Position& index) {
                     return Estimate{static_cast<long double>(value_of(index.subscript, position_))};
                   },
                   [&](const ir::Loaded& loaded) { return element(definition_->loads[loaded.load]); },
                   [&](const ir::GuardedLoad& guarded) { return guarded_load(guarded); },
                   [&](const ir::Call& call) { return evaluate(call, scalar.type); },
                   [](const ir::Reduced&) -> Estimate {
                     fail(ErrorKind::internal, "internal error: a program has an inner reduction");
                   }},
        scalar.node);
  }

  Estimate guarded_load(const ir::GuardedLoad& guarded) {
    std::vector<Estimate> arguments;
    arguments.reserve(guarded.arguments.size());
    for (const ir::Scalar& argument : guarded.arguments) arguments.push_back(evaluate(argument));
    const bool reads = arguments.front().value != Wide();
    const Estimate value =
        reads ? element(definition_->loads[guarded.load], std::span(arguments).subspan(1)) : Estimate{};
    return std::ranges::all_of(arguments, &Estimate::is_decided) ? value : undecided(value.value);
  }

  Estimate evaluate(const ir::Call& call, DType type) {
    std::array<Estimate, 3> arguments;
    std::ranges::transform(call.arguments, arguments.begin(),
                           [&](const ir::Scalar& argument) { return evaluate(argument); });
    if (call.function == ir::Function::cast) return estimate_cast(arguments[0], call.arguments[0].type, type);
    if (call.function == ir::Function::require && arguments[0].value == Wide()) {
      outcome_.faults.insert(program_->checks.faults.at(to_bits(arguments[1].value.real()) - 1));
    }
    return estimate_call(call.function, working_type(call), std::span(arguments).first(call.arguments.size()));
  }

  const ir::Program* program_;
  Precision precision_;
  Rounding rounding_;
  std::vector<std::vector<Estimate>> tensors_;  ///< Each in row-major order.
  Outcome outcome_;

  const ir::Definition* definition_ = nullptr;
  Shape position_;  ///< On the axes of `definition_`.
};

}  // namespace

Outcome interpret(const ir::Program& program, std::span<const Operand> inputs, std::span<const Wide> words,
                  Precision precision, Rounding rounding) {
  return Interpreter(program, precision, rounding).run(inputs, words);
}

Wide value_of(const ir::Constant& constant, DType type) {
  return std::visit(
      Overloaded{[&](std::int64_t bits) { return convert(static_cast<long double>(bits), DType::i64, type); },
                 [&](std::complex<double> value) { return convert(Wide(value), DType::c128, type); }},
      constant.value);
}

std::int64_t value_of(const ir::Subscript& subscript, std::span<const std::int64_t> position) {
  std::int64_t value = subscript.constant;
  for (const auto& [axis, coefficient] : subscript.terms) value += coefficient * position[axis];
  return value;
}

}  // namespace ricci::reference
