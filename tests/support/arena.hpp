#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ricci/ricci.hpp"

namespace ricci::test {

/// Each element's distance from element (0, ..., 0), in elements, in row-major order.
std::vector<std::int64_t> element_offsets(const Spec& spec);

/// A host image of one allocation, in which tensors are placed. Every byte that nothing writes is poison.
class Arena {
 public:
  /// Makes room for a tensor, with `guard` bytes on both sides, and returns the position of its element (0, ..., 0):
  /// the first from `earliest` on that fits. Below 16 bytes, that has the spec's alignment and no more.
  std::int64_t place(const Spec& spec, std::int64_t earliest = 0, std::int64_t guard = 0);

  std::byte* at(std::int64_t position) { return bytes_.data() + position; }
  const std::vector<std::byte>& bytes() const { return bytes_; }

  /// A new allocation with the image's bytes, and of exactly its size.
  Tensor upload(Device device) const;

  static Arena download(const Tensor& allocation);

 private:
  std::vector<std::byte> bytes_;
};

/// The tensor that was placed at `position`, within an uploaded arena.
Tensor view_in(const Tensor& allocation, const Spec& spec, std::int64_t position);

}  // namespace ricci::test
