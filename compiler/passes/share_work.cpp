#include "compiler/passes/share_work.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/passes/products.hpp"

namespace ricci::compiler {
namespace {

/// Whether the definition costs nothing to work out again wherever it is read.
bool is_copy(const ir::Definition& definition) {
  const ir::Scalar& source = without_casts(definition.body);
  // Copies of copies may not pile up casts without end.
  return definition.rank == definition.axes.size() && definition.placement.empty() && arguments_of(source).empty() &&
         count_nodes(definition.body) <= 4;
}

/// A definition in the one spelling that all those equal to it have.
struct Canonical {
  ir::Definition definition{};
  std::vector<ir::AxisId> kept{};  ///< The original's output axis for each of its own.
  DType type = DType::f32;         ///< The result's.

  bool equals(const Canonical& other) const {
    const ir::Definition& a = definition;
    const ir::Definition& b = other.definition;
    return type == other.type && a.rank == b.rank && a.reduction == b.reduction && a.loads == b.loads &&
           a.body == b.body && a.numerics == b.numerics &&
           std::ranges::equal(a.axes, b.axes, {}, &ir::Axis::extent, &ir::Axis::extent);
  }

  /// Equal definitions have equal digests.
  std::string digest() const {
    std::string text = to_string(definition.body, [](const ir::Scalar&) { return std::string(); });
    for (const ir::Load& load : definition.loads) {
      text += fmt::format(" {}", load.tensor);
      for (const ir::Subscript& subscript : load.subscripts) text += fmt::format(",{}", subscript.constant);
    }
    return text;
  }
};

/// The body with its factors in the order of the tensors that they read, unless their grouping may matter.
ir::Scalar with_sorted_factors(const ir::Definition& definition) {
  std::vector<ir::Scalar> factors = factors_of(definition.body);
  const bool is_exact = ir::class_of(definition.body.type) < ir::TypeClass::floating;
  if (factors.size() > 2 && !is_exact && !is_among(Products::contractions, definition)) return definition.body;
  std::ranges::stable_sort(factors, {}, [&](const ir::Scalar& factor) {
    const auto load = load_of(without_casts(factor));
    return load ? definition.loads[*load].tensor : SIZE_MAX;
  });
  return ir::product_of(factors);
}

/// Numbers the axes in the order of their first use.
Canonical canonical_form(const ir::Program& program, const ir::Definition& definition) {
  ir::Part part{.body = with_sorted_factors(definition)};
  std::vector<bool> is_listed(definition.axes.size());
  const auto list = [&](ir::AxisId axis) {
    if (!is_listed[axis]) (axis < definition.rank ? part.kept : part.reduced).push_back(axis);
    is_listed[axis] = true;
  };
  for_each_node(part.body, [&](const ir::Scalar& node) {
    const auto load = load_of(node);
    if (!load) return;
    for (const ir::Subscript& subscript : definition.loads[*load].subscripts) {
      for (const ir::Subscript::Term& term : subscript.terms) list(term.axis);
    }
  });
  for (ir::AxisId axis = 0; axis < definition.axes.size(); ++axis) list(axis);
  return {narrow(definition, part), part.kept, program.tensors[definition.result].type};
}

/// Remembers the definitions so far, and finds repeats.
class Originals {
 public:
  /// The definition as a copy of an earlier one's result, if one is equal to it.
  std::optional<ir::Definition> as_copy(const ir::Program& program, const ir::Definition& definition) {
    Canonical form = canonical_form(program, definition);
    std::vector<Canonical>& alike = forms_[form.digest()];
    const auto original = std::ranges::find_if(alike, [&](const Canonical& other) { return form.equals(other); });
    if (original == alike.end()) {
      alike.push_back(std::move(form));
      return std::nullopt;
    }
    std::vector<ir::AxisId> axes(definition.rank);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[original->kept[axis]] = form.kept[axis];
    ir::Definition copy = definition;
    copy.loads = {ir::element(original->definition.result, axes)};
    return narrow(copy, {output_axes(copy), {}, {form.type, ir::Loaded{0}}});
  }

 private:
  std::unordered_map<std::string, std::vector<Canonical>> forms_;
};

/// The definition, reading the sources of copies. Each node gets a load of its own, so that equal bodies look alike.
ir::Definition bypass_copies(ir::Definition reader, const std::vector<const ir::Definition*>& copies) {
  const ir::Scalar body = substitute(reader.body, [&](const ir::Scalar& leaf) {
    const auto index = load_of(leaf);
    if (!index) return leaf;
    const ir::Load load = reader.loads[*index];
    if (copies[load.tensor] != nullptr && std::holds_alternative<ir::Loaded>(leaf.node)) {
      return cast(inline_body(reader, *copies[load.tensor], load.subscripts), leaf.type);
    }
    reader.loads.push_back(load);
    return with_load(leaf, reader.loads.size() - 1);
  });
  return with_body(reader, body);
}

/// A statement that is one reduction only copies it. Reports should show the statement's name once the copy is gone.
void pass_names_to_sources(ir::Program& program) {
  const std::vector<std::size_t> reads = count_reads(program);
  for (const ir::Definition& definition : program.definitions) {
    const std::optional<ir::TensorId> source = copied_temporary(program, definition);
    if (source && reads[*source] == 1) program.tensors[*source].name = program.tensors[definition.result].name;
  }
}

}  // namespace

ir::Program share_work(ir::Program program) {
  pass_names_to_sources(program);
  std::vector<const ir::Definition*> copies(program.tensors.size());
  Originals originals;
  for (ir::Definition& definition : program.definitions) {
    definition = bypass_copies(std::move(definition), copies);
    if (program.tensors[definition.result].role != ir::Role::temporary || !definition.placement.empty()) continue;
    if (!is_copy(definition)) {
      if (std::optional<ir::Definition> copy = originals.as_copy(program, definition)) definition = std::move(*copy);
    }
    if (is_copy(definition)) copies[definition.result] = &definition;
  }
  return program;
}

}  // namespace ricci::compiler
