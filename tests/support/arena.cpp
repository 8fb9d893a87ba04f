#include "tests/support/arena.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::test {

std::vector<std::int64_t> element_offsets(const Spec& spec) {
  const Strides strides = ir::strides_of(spec);
  std::vector<std::int64_t> offsets = {0};
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < spec.shape[axis]; ++i) longer.push_back(offset + i * strides[axis]);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

std::int64_t Arena::place(const Spec& spec, std::int64_t earliest, std::int64_t guard) {
  const ir::ByteRange range = ir::byte_range(spec);
  const auto alignment = static_cast<std::int64_t>(spec.alignment);
  std::int64_t position = round_up(std::max(earliest, guard - range.begin), alignment);
  if (alignment < 16 && position % (2 * alignment) == 0) position += alignment;
  bytes_.resize(std::max(std::ssize(bytes_), position + range.end + guard), std::byte{0xff});
  return position;
}

Tensor Arena::upload(Device device) const {
  Tensor allocation = Tensor::empty(DType::u8, {std::ssize(bytes_)}, device);
  copy(view(bytes_.data(), DType::u8, allocation.shape()), allocation);
  synchronize(device);
  return allocation;
}

Arena Arena::download(const Tensor& allocation) {
  Arena arena;
  arena.bytes_.resize(allocation.size());
  copy(allocation, view(arena.bytes_.data(), DType::u8, allocation.shape()));
  synchronize(allocation.device());
  return arena;
}

Tensor view_in(const Tensor& allocation, const Spec& spec, std::int64_t position) {
  void* first = static_cast<std::byte*>(allocation.mutable_data()) + position;
  return view(first, spec.dtype, spec.shape, spec.strides, allocation.device());
}

}  // namespace ricci::test
