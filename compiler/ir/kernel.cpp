#include "compiler/ir/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include "compiler/ir/traversal.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::ir {
namespace {

bool is_written(const Kernel& kernel, std::size_t buffer) {
  return std::ranges::any_of(kernel.stores, [&](const Store& store) { return store.access.buffer == buffer; });
}

double positions(const Kernel& kernel, std::span<const AxisId> axes) {
  double count = 1;
  for (const AxisId axis : axes) count *= static_cast<double>(kernel.axes[axis].value);
  return count;
}

void verify(const Kernel& kernel, const Access& access) {
  ensure(access.buffer < kernel.buffers.size(), "an access names one of the kernel's buffers");
  ensure(access.offset.coefficients.size() == kernel.axes.size(), "an access has a coefficient for each axis");
}

/// Checks an expression that may read the first `reductions` reductions.
void verify(const Kernel& kernel, const Scalar& scalar, std::size_t reductions) {
  verify(scalar, [&](const Scalar& leaf) {
    if (const auto* reduced = std::get_if<Reduced>(&leaf.node)) {
      ensure(reduced->reduction < reductions, "a reduction is read only after it has run");
      return kernel.reductions[reduced->reduction].body.type;
    }
    if (std::holds_alternative<Position>(leaf.node)) return DType::i64;
    const std::size_t index = load_of(leaf).value_or(SIZE_MAX);
    ensure(index < kernel.loads.size(), "a body reads its kernel's loads");
    ensure(std::holds_alternative<Loaded>(leaf.node) || arguments_of(leaf).size() == 2, "a guarded load has one shift");
    return kernel.buffers[kernel.loads[index].buffer].type;
  });
}

void verify_reduction(const Kernel& kernel, std::size_t index) {
  const Reduce& reduction = kernel.reductions[index];
  ensure(!reduction_name(reduction.combiner).empty(), "a reduction's function can combine");
  for (const AxisId axis : reduction.axes) {
    ensure(axis < kernel.axes.size() && std::ranges::count(reduction.axes, axis) == 1,
           "a reduction's axes are distinct");
  }
  verify(kernel, reduction.body, index);
}

void verify_store(const Kernel& kernel, const Store& store) {
  verify(kernel, store.access);
  ensure(store.value.type == kernel.buffers[store.access.buffer].type, "a stored value has its buffer's type");
  verify(kernel, store.value, kernel.reductions.size());
  for (const AxisId axis : varying_axes(kernel, store.value)) {
    ensure(kernel.axes[axis] == Extent{1} || store.access.offset.coefficients[axis] != 0,
           "a stored value varies along no axis but those of its store");
  }
}

/// Adds the axes that an expression varies along, given those of the reductions that it reads.
/// `of_reductions` keeps those of each reduction that has been met, so that each is gone through once.
std::set<AxisId> collect_axes(const Kernel& kernel, const Scalar& scalar,
                              std::map<std::size_t, std::set<AxisId>>& of_reductions) {
  std::set<AxisId> axes;
  std::set<std::size_t> loads;
  for_each_node(scalar, [&](const Scalar& node) {
    if (const auto load = load_of(node)) {
      loads.insert(*load);
    } else if (const auto* position = std::get_if<Position>(&node.node)) {
      for (const Subscript::Term& term : position->subscript.terms) axes.insert(term.axis);
    } else if (const auto* reduced = std::get_if<Reduced>(&node.node)) {
      if (!of_reductions.contains(reduced->reduction)) {
        const Reduce& reduction = kernel.reductions[reduced->reduction];
        std::set<AxisId> own = collect_axes(kernel, reduction.body, of_reductions);
        for (const AxisId axis : reduction.axes) own.erase(axis);
        of_reductions[reduced->reduction] = std::move(own);
      }
      axes.insert(of_reductions[reduced->reduction].begin(), of_reductions[reduced->reduction].end());
    }
  });
  for (const std::size_t load : loads) {
    for (const AxisId axis : varying_axes(kernel.loads[load])) axes.insert(axis);
  }
  return axes;
}

/// How many elements lie from the first that an access reaches to the last.
double span_of(const Kernel& kernel, const Access& access) {
  double span = 1;
  for (const AxisId axis : varying_axes(access)) {
    span += std::abs(static_cast<double>(access.offset.coefficients[axis])) *
            static_cast<double>(kernel.axes[axis].value - 1);
  }
  return span;
}

class Printer {
 public:
  explicit Printer(const Kernel& kernel) : kernel_(kernel) {
    for (AxisId axis = 0; axis < kernel.axes.size(); ++axis) axis_names_.push_back(fmt::format("i{}", axis));
  }

  std::string print(const Store& store) const {
    return fmt::format("{} = {}", print(store.access), print(store.value));
  }

  std::string extents_and_types() const {
    std::vector<std::string> extents(kernel_.axes.size());
    for (AxisId axis = 0; axis < extents.size(); ++axis) {
      extents[axis] = fmt::format("{} < {}", axis_names_[axis], to_string(kernel_.axes[axis]));
    }
    std::vector<std::string> types(kernel_.buffers.size());
    for (std::size_t buffer = 0; buffer < types.size(); ++buffer) {
      types[buffer] = fmt::format("{}: {}", buffer_name(kernel_, buffer), to_string(kernel_.buffers[buffer].type));
    }
    return fmt::format("where {}{}{}", fmt::join(extents, ", "), extents.empty() ? "" : "; ", fmt::join(types, ", "));
  }

 private:
  std::string print(const Access& access) const {
    if (kernel_.buffers[access.buffer].kind == Buffer::Kind::value) return buffer_name(kernel_, access.buffer);
    return fmt::format("{}[{}]", buffer_name(kernel_, access.buffer), offset_text(access, axis_names_));
  }

  std::string print(const Reduce& reduction) const {
    const Scalar* filter = filter_of(reduction.body);
    return fmt::format("{}[i{}{}]({})", reduction_name(reduction.combiner), fmt::join(reduction.axes, ",i"),
                       filter == nullptr ? "" : " where " + print(*filter),
                       print(filter == nullptr ? reduction.body : term_of(reduction.body)));
  }

  std::string print(const Scalar& scalar) const {
    return to_string(scalar, [&](const Scalar& leaf) {
      if (const auto* reduced = std::get_if<Reduced>(&leaf.node)) return print(kernel_.reductions[reduced->reduction]);
      if (const auto load = load_of(leaf)) return print(kernel_.loads[*load]);
      return to_string(to_affine(std::get<Position>(leaf.node).subscript, axis_names_.size()), axis_names_);
    });
  }

  const Kernel& kernel_;
  std::vector<std::string> axis_names_;
};

}  // namespace

Size Access::stride(AxisId axis) const {
  const auto found = dynamic_strides.find(axis);
  return found == dynamic_strides.end() ? offset.coefficients[axis] : found->second;
}

Access make_access(std::size_t buffer, std::span<const Size> strides, const Size& start) {
  Access access{buffer, {values_of(strides), start.value}};
  for (AxisId axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis].is_static()) continue;
    access.dynamic_strides.emplace(axis, strides[axis]);
    if (std::abs(strides[axis].value) < 2) access.offset.coefficients[axis] = 2;
  }
  if (!start.is_static()) access.dynamic_start = start;
  return access;
}

std::string offset_text(const Access& access, std::span<const std::string> axis_names, std::string_view prefix) {
  Affine rest = access.offset;
  std::vector<std::string> parts;
  for (const auto& [axis, stride] : access.dynamic_strides) {
    parts.push_back(fmt::format("{}*{}", to_string(stride, prefix), axis_names[axis]));
    rest.coefficients[axis] = 0;
  }
  if (access.dynamic_start) {
    parts.push_back(to_string(*access.dynamic_start, prefix));
    rest.constant = 0;
  }
  if (std::string text = to_string(rest, axis_names); text != "0" || parts.empty()) parts.push_back(std::move(text));
  return fmt::to_string(fmt::join(parts, " + "));
}

std::vector<AxisId> varying_axes(const Access& access) {
  std::vector<AxisId> axes;
  for (AxisId axis = 0; axis < access.offset.coefficients.size(); ++axis) {
    if (access.offset.coefficients[axis] != 0) axes.push_back(axis);
  }
  return axes;
}

std::vector<AxisId> varying_axes(const Kernel& kernel, const Scalar& scalar) {
  std::map<std::size_t, std::set<AxisId>> of_reductions;
  const std::set<AxisId> axes = collect_axes(kernel, scalar, of_reductions);
  return {axes.begin(), axes.end()};
}

bool Reduce::rounds() const {
  return (combiner == Function::add || combiner == Function::multiply) && class_of(body.type) >= TypeClass::floating;
}

Scalar result_of(const Kernel& kernel, std::size_t reduction) {
  return {kernel.reductions[reduction].body.type, Reduced{reduction}};
}

void replace_total(Kernel& kernel, const Scalar& total, const Scalar& value) {
  for (Reduce& reader : kernel.reductions) reader.body = replaced(std::move(reader.body), total, value);
  for (Store& store : kernel.stores) store.value = replaced(std::move(store.value), total, value);
}

std::vector<AxisId> parallel_axes(const Kernel& kernel) {
  std::set<AxisId> axes;
  for (const Store& store : kernel.stores) {
    for (const AxisId axis : varying_axes(store.access)) axes.insert(axis);
  }
  return {axes.begin(), axes.end()};
}

std::set<std::size_t> folds_on(const Kernel& kernel, AxisId axis) {
  std::set<std::size_t> folds;
  const auto collect = [&](const Access& access) {
    if (kernel.is_fold(access.stride(axis))) folds.insert(parameter_in(access.stride(axis)));
  };
  std::ranges::for_each(kernel.loads, collect);
  std::ranges::for_each(kernel.stores, collect, &Store::access);
  return folds;
}

std::set<std::size_t> parameters_of(const Kernel& kernel) {
  std::set<std::size_t> parameters;
  const auto collect = [&](const Access& access) {
    for (const auto& [axis, stride] : access.dynamic_strides) collect_parameters(stride, parameters);
    if (access.dynamic_start) collect_parameters(*access.dynamic_start, parameters);
  };
  for (const Extent& extent : kernel.axes) collect_parameters(extent, parameters);
  std::ranges::for_each(kernel.loads, collect);
  std::ranges::for_each(kernel.stores, collect, &Store::access);
  return parameters;
}

std::string buffer_name(const Kernel& kernel, std::size_t buffer) {
  const bool written = is_written(kernel, buffer);
  std::size_t number = 0;
  for (std::size_t earlier = 0; earlier < buffer; ++earlier) number += is_written(kernel, earlier) == written ? 1 : 0;
  return fmt::format("{}{}", written ? "out" : "in", number);
}

void verify(const Kernel& kernel) {
  for (const Extent& extent : kernel.axes) ensure(extent.value > 0, "a kernel has no empty axis");
  for (const Buffer& buffer : kernel.buffers) {
    ensure(std::has_single_bit(buffer.alignment) && buffer.alignment <= 16, "an alignment is a power of two up to 16");
  }
  for (const Access& load : kernel.loads) verify(kernel, load);
  for (std::size_t reduction = 0; reduction < kernel.reductions.size(); ++reduction) {
    verify_reduction(kernel, reduction);
  }
  ensure(!kernel.stores.empty(), "a kernel stores something");
  for (const Store& store : kernel.stores) verify_store(kernel, store);
}

std::string to_string(const Kernel& kernel) {
  const Printer printer(kernel);
  std::string text;
  for (const Store& store : kernel.stores) text += printer.print(store) + '\n';
  text += printer.extents_and_types();
  return kernel.folds.empty() ? text : fmt::format("{}; folds: n{}", text, fmt::join(kernel.folds, ", n"));
}

double bytes_touched(const Kernel& kernel, const Access& access) {
  return std::min(positions(kernel, varying_axes(access)), span_of(kernel, access)) *
         static_cast<double>(size_of(kernel.buffers[access.buffer].type));
}

double bytes_moved(const Kernel& kernel) {
  // The loads of one buffer, such as those of a stencil, are taken to reach much the same elements.
  std::vector<double> read(kernel.buffers.size());
  for (const Access& load : kernel.loads) {
    if (kernel.buffers[load.buffer].kind == Buffer::Kind::value) continue;
    read[load.buffer] = std::max(read[load.buffer], bytes_touched(kernel, load));
  }
  std::vector<AxisId> segment_axes;
  std::optional<AxisId> segment_terms;
  const auto add_guarded_load = [&](const Scalar& node) {
    const auto* guarded = std::get_if<GuardedLoad>(&node.node);
    if (guarded == nullptr || std::holds_alternative<Constant>(guarded->arguments.back().node)) return;
    const std::size_t buffer = kernel.loads[guarded->load].buffer;
    const auto element_bytes = static_cast<double>(size_of(kernel.buffers[buffer].type));
    std::vector<AxisId> axes = varying_axes(kernel, node);
    // A term is taken to lie in one segment.
    if (std::ranges::count(axes, segment_terms) > 0) {
      std::erase_if(axes,
                    [&](AxisId axis) { return axis != segment_terms && std::ranges::count(segment_axes, axis) > 0; });
    }
    read[buffer] = std::max(read[buffer], positions(kernel, axes) * element_bytes);
  };
  for (const Reduce& reduction : kernel.reductions) {
    if (const Scalar* filter = filter_of(reduction.body)) {
      segment_axes = varying_axes(kernel, *filter);
      segment_terms = reduction.axes.front();
    }
    for_each_node(reduction.body, add_guarded_load);
  }
  for (const Store& store : kernel.stores) for_each_node(store.value, add_guarded_load);
  double bytes = std::reduce(read.begin(), read.end());
  for (const Store& store : kernel.stores) bytes += bytes_touched(kernel, store.access);
  return bytes;
}

}  // namespace ricci::ir
