#include "codegen/cpu/tiling.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cpu {

Tiling::Tiling(Builder& builder, const Graph& graph, const Tile& tile, llvm::Value* arguments)
    : builder_(builder), graph_(graph), tile_(tile), arguments_(arguments), accesses_(graph.kernel.loads) {
  for (const ir::Store& store : graph.kernel.stores) accesses_.push_back(store.access);
}

Place Tiling::outside() const {
  const std::size_t axes = graph_.kernel.axes.size();
  Place place{.origins = std::vector<llvm::Value*>(axes), .widths = Point(axes, 1)};
  for (const ir::Access& access : accesses_) {
    place.pointers.push_back(advance(builder_, buffer_pointer(access.buffer), graph_.kernel.buffers[access.buffer].type,
                                     builder_.getInt64(1), access.offset.constant));
  }
  return place;
}

Place Tiling::enter(Place place, ir::AxisId axis, llvm::Value* tile, bool whole) const {
  const std::int64_t step = tile_.widths[axis];
  move(place, axis, tile, step);
  place.origins[axis] = step == 1 ? tile : builder_.CreateNSWMul(tile, builder_.getInt64(step));
  place.widths[axis] = whole ? step : graph_.kernel.axes[axis].value % step;
  if (axis == tile_.vector_axis) place.lanes = std::bit_ceil(static_cast<unsigned>(place.widths[axis]));
  return place;
}

Place Tiling::leave(Place place, const Axes& axes) const {
  for (const ir::AxisId axis : axes) {
    if (place.origins[axis] != nullptr) move(place, axis, place.origins[axis], -1);
    place.origins[axis] = nullptr;
    place.widths[axis] = 1;
  }
  std::erase_if(place.known, [&](const auto& entry) { return meet(graph_.nodes[entry.first.first].varies, axes); });
  return place;
}

std::vector<Point> Tiling::points(const Place& place, const Axes& axes) const {
  std::vector<Point> points{Point(place.widths.size(), 0)};
  for (const ir::AxisId axis : axes) {
    if (axis == tile_.vector_axis) continue;
    for (Point point : std::vector(points)) {
      while (++point[axis] < place.widths[axis]) points.push_back(point);
    }
  }
  return points;
}

unsigned Tiling::lanes(const Place& place, const Axes& axes) const {
  return axes.contains(tile_.vector_axis) ? place.lanes : 1;
}

unsigned Tiling::width(const Place& place, const Axes& axes) const {
  return axes.contains(tile_.vector_axis) ? static_cast<unsigned>(place.widths[tile_.vector_axis]) : 1;
}

Elements Tiling::elements(const Place& place, std::size_t access, const Point& point, const Axes& axes) const {
  const std::vector<std::int64_t>& strides = accesses_[access].offset.coefficients;
  const ir::Buffer& buffer = graph_.kernel.buffers[accesses_[access].buffer];
  const std::int64_t offset = std::inner_product(strides.begin(), strides.end(), point.begin(), std::int64_t{0});
  return {.type = buffer.type,
          .pointer = advance(builder_, place.pointers[access], buffer.type, builder_.getInt64(1), offset),
          .alignment = std::min(buffer.alignment, size_of(ir::part_type(buffer.type))),
          .stride = strides[tile_.vector_axis],
          .count = width(place, axes)};
}

Value Tiling::position(const Place& place, const ir::Subscript& subscript, const Point& point, unsigned lanes) const {
  llvm::Value* origin = builder_.getInt64(subscript.constant);
  std::vector<std::uint64_t> offsets(lanes);  // Unsigned, since integers wrap.
  for (const auto [axis, coefficient] : subscript.terms) {
    if (graph_.kernel.axes[axis].value == 1) continue;
    origin = builder_.CreateAdd(origin, builder_.CreateMul(place.origins[axis], builder_.getInt64(coefficient)));
    for (unsigned lane = 0; lane < lanes; ++lane) {
      offsets[lane] += static_cast<std::uint64_t>(axis == tile_.vector_axis ? lane : point[axis]) * coefficient;
    }
  }
  llvm::Value* origins = builder_.CreateVectorSplat(lanes, origin);
  return {builder_.CreateAdd(origins, llvm::ConstantDataVector::get(builder_.getContext(), offsets))};
}

llvm::Value* Tiling::fault_pointer() const {
  const std::vector<ir::Buffer>& buffers = graph_.kernel.buffers;
  const auto fault = std::ranges::find(buffers, ir::Buffer::Kind::fault, &ir::Buffer::kind);
  ensure(fault != buffers.end(), "a kernel that can fault has a buffer for it");
  return buffer_pointer(static_cast<std::size_t>(fault - buffers.begin()));
}

llvm::Value* Tiling::buffer_pointer(std::size_t buffer) const {
  llvm::Value* slot = builder_.CreateConstGEP1_64(builder_.getPtrTy(), arguments_, buffer);
  if (graph_.kernel.buffers[buffer].kind == ir::Buffer::Kind::value) return slot;
  return builder_.CreateLoad(builder_.getPtrTy(), slot, "buffer");
}

/// Moves the pointers by `index` times `positions` along an axis.
void Tiling::move(Place& place, ir::AxisId axis, llvm::Value* index, std::int64_t positions) const {
  for (std::size_t access = 0; access < accesses_.size(); ++access) {
    const DType type = graph_.kernel.buffers[accesses_[access].buffer].type;
    const std::int64_t stride = accesses_[access].offset.coefficients[axis] * positions;
    place.pointers[access] = advance(builder_, place.pointers[access], type, index, stride);
  }
}

}  // namespace ricci::cpu
