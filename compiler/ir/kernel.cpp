#include "compiler/ir/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>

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

/// Checks an expression that may read the first `stages` stages, and may vary along the axes of `scope` only.
void verify(const Kernel& kernel, const Scalar& scalar, std::size_t stages, std::span<const AxisId> scope) {
  verify(scalar, [&](const Scalar& leaf) {
    if (const auto* reduced = std::get_if<Reduced>(&leaf.node)) {
      ensure(reduced->stage < stages, "a stage is read only after it has run");
      return kernel.stages[reduced->stage].body.type;
    }
    const std::size_t index = std::get<Loaded>(leaf.node).load;
    ensure(index < kernel.loads.size(), "a body reads its kernel's loads");
    const Access& load = kernel.loads[index];
    for (AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
      ensure(load.offset.coefficients[axis] == 0 || std::ranges::count(scope, axis) == 1,
             "a load varies along a reduced axis only inside the stage that reduces it");
    }
    return kernel.buffers[load.buffer].type;
  });
}

void verify_stage(const Kernel& kernel, std::size_t index) {
  const Stage& stage = kernel.stages[index];
  ensure(!reduction_name(stage.combiner).empty(), "a stage's function can combine");
  std::vector<AxisId> scope = parallel_axes(kernel);
  for (const AxisId axis : stage.axes) {
    ensure(axis < kernel.axes.size() && std::ranges::count(stage.axes, axis) == 1, "a stage's axes are distinct");
    scope.push_back(axis);
  }
  verify(kernel, stage.body, index, scope);
}

void verify_store(const Kernel& kernel, const Store& store) {
  verify(kernel, store.access);
  ensure(store.value.type == kernel.buffers[store.access.buffer].type, "a stored value has its buffer's type");
  const std::vector<AxisId> parallel = parallel_axes(kernel);
  for (AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    ensure(kernel.axes[axis] == Extent{1} ||
               (store.access.offset.coefficients[axis] != 0) == std::ranges::binary_search(parallel, axis),
           "a store varies along exactly the parallel axes");
  }
  verify(kernel, store.value, kernel.stages.size(), parallel);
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
    return fmt::format("{}[{}]", buffer_name(kernel_, access.buffer), to_string(access.offset, axis_names_));
  }

  std::string print(const Stage& stage) const {
    return fmt::format("{}[i{}]({})", reduction_name(stage.combiner), fmt::join(stage.axes, ",i"), print(stage.body));
  }

  std::string print(const Scalar& scalar) const {
    return to_string(scalar, [&](const Scalar& leaf) {
      if (const auto* reduced = std::get_if<Reduced>(&leaf.node)) return print(kernel_.stages[reduced->stage]);
      return print(kernel_.loads[std::get<Loaded>(leaf.node).load]);
    });
  }

  const Kernel& kernel_;
  std::vector<std::string> axis_names_;
};

}  // namespace

std::vector<AxisId> parallel_axes(const Kernel& kernel) {
  std::vector<AxisId> axes;
  for (AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    const auto reduces = [&](const Stage& stage) { return std::ranges::count(stage.axes, axis) > 0; };
    if (std::ranges::none_of(kernel.stages, reduces)) axes.push_back(axis);
  }
  return axes;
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
  for (std::size_t stage = 0; stage < kernel.stages.size(); ++stage) verify_stage(kernel, stage);
  ensure(!kernel.stores.empty(), "a kernel stores something");
  for (const Store& store : kernel.stores) verify_store(kernel, store);
}

std::string to_string(const Kernel& kernel) {
  const Printer printer(kernel);
  std::string text;
  for (const Store& store : kernel.stores) text += printer.print(store) + '\n';
  return text + printer.extents_and_types();
}

double flops(const Kernel& kernel) {
  double each = 0;
  for (const Stage& stage : kernel.stages) {
    each += positions(kernel, stage.axes) * (flops(stage.body) + flops(stage.combiner, stage.body.type));
  }
  for (const Store& store : kernel.stores) each += flops(store.value);
  return each * positions(kernel, parallel_axes(kernel));
}

double bytes_touched(const Kernel& kernel, const Access& access) {
  auto bytes = static_cast<double>(size_of(kernel.buffers[access.buffer].type));
  for (AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
    if (access.offset.coefficients[axis] != 0) bytes *= static_cast<double>(kernel.axes[axis].value);
  }
  return bytes;
}

double bytes_moved(const Kernel& kernel) {
  double bytes = 0;
  for (const Access& load : kernel.loads) bytes += bytes_touched(kernel, load);
  for (const Store& store : kernel.stores) bytes += bytes_touched(kernel, store.access);
  return bytes;
}

}  // namespace ricci::ir
