#include "codegen/bound_kernel.hpp"

#include <map>
#include <utility>

namespace ricci::codegen {
namespace {

/// Copies parts of one kernel into another, each once, along with what they need.
class Copier {
 public:
  explicit Copier(const BoundKernel& from) : from_(from) {
    to_.kernel.axes.resize(from.kernel.axes.size());
    to_.kernel.folds = from.kernel.folds;
    for (std::size_t buffer = 0; buffer < from.arguments.size(); ++buffer) {
      if (from.kernel.buffers[buffer].kind == ir::Buffer::Kind::fault) copy_buffer(buffer);
    }
  }

  BoundKernel copy_stores() {
    for (const ir::Store& store : from_.kernel.stores) {
      ir::Scalar value = copy(store.value);
      to_.kernel.stores.push_back({copy(store.access), std::move(value)});
    }
    return std::move(to_);
  }

 private:
  void keep(std::span<const ir::AxisId> axes) {
    for (const ir::AxisId axis : axes) to_.kernel.axes[axis] = from_.kernel.axes[axis];
  }

  std::size_t copy_buffer(std::size_t buffer) {
    const auto [entry, is_new] = buffers_.try_emplace(buffer, buffers_.size());
    if (is_new) {
      to_.kernel.buffers.push_back(from_.kernel.buffers[buffer]);
      to_.arguments.push_back(from_.arguments[buffer]);
    }
    return entry->second;
  }

  ir::Access copy(ir::Access access) {
    keep(varying_axes(access));
    access.buffer = copy_buffer(access.buffer);
    return access;
  }

  std::size_t copy_reduction(std::size_t index) {
    if (!reductions_.contains(index)) {
      const ir::Reduce& reduction = from_.kernel.reductions[index];
      keep(reduction.axes);
      ir::Scalar body = copy(reduction.body);
      reductions_[index] = to_.kernel.reductions.size();
      to_.kernel.reductions.push_back({reduction.axes, reduction.combiner, std::move(body), reduction.numerics});
    }
    return reductions_[index];
  }

  ir::Scalar copy(const ir::Scalar& scalar) {
    return substitute(scalar, [&](const ir::Scalar& leaf) -> ir::Scalar {
      if (const auto* reduced = std::get_if<ir::Reduced>(&leaf.node)) {
        return {leaf.type, ir::Reduced{copy_reduction(reduced->reduction)}};
      }
      const auto load = load_of(leaf);
      if (!load) return leaf;
      const auto [entry, is_new] = loads_.try_emplace(*load, loads_.size());
      if (is_new) to_.kernel.loads.push_back(copy(from_.kernel.loads[*load]));
      return with_load(leaf, entry->second);
    });
  }

  const BoundKernel& from_;
  BoundKernel to_;
  std::map<std::size_t, std::size_t> buffers_;
  std::map<std::size_t, std::size_t> loads_;
  std::map<std::size_t, std::size_t> reductions_;
};

}  // namespace

BoundKernel with_own_buffers(ir::Kernel kernel) {
  std::vector<Argument> arguments(kernel.buffers.size());
  for (std::size_t buffer = 0; buffer < arguments.size(); ++buffer) arguments[buffer].buffer = buffer;
  return {std::move(kernel), std::move(arguments)};
}

ir::Size exact_volume(std::span<const ir::AxisId> axes, const ir::Kernel& kernel) {
  ir::Size product = 1;
  for (const ir::AxisId axis : axes) product = product * kernel.axes[axis];
  return product;
}

ir::Access add_scratch(BoundKernel& bound, DType type, std::span<const ir::AxisId> order, std::int64_t offset) {
  ir::Kernel& kernel = bound.kernel;
  std::vector<ir::Size> strides(kernel.axes.size(), 0);
  ir::Size size = 1;
  for (const ir::AxisId axis : order) strides[axis] = std::exchange(size, size * kernel.axes[axis]);
  kernel.buffers.push_back({type});
  bound.arguments.push_back({.scratch_offset = offset});
  return make_access(kernel.buffers.size() - 1, strides);
}

ir::Scalar add_load(ir::Kernel& kernel, ir::Access access) {
  kernel.loads.push_back(std::move(access));
  return {kernel.buffers[kernel.loads.back().buffer].type, ir::Loaded{kernel.loads.size() - 1}};
}

ir::AxisId add_axis(ir::Kernel& kernel, std::int64_t extent) {
  for (ir::Access& load : kernel.loads) load.offset.coefficients.push_back(0);
  for (ir::Store& store : kernel.stores) store.access.offset.coefficients.push_back(0);
  kernel.axes.emplace_back(extent);
  return kernel.axes.size() - 1;
}

BoundKernel canonical(const BoundKernel& bound) {
  BoundKernel needed = Copier(bound).copy_stores();
  needed.kernel = ir::canonicalize(std::move(needed.kernel));
  return needed;
}

}  // namespace ricci::codegen
