#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "ricci/tensor.hpp"

namespace ricci::runtime {

/// The addresses from `begin` up to `end`.
struct Addresses {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  static Addresses of(const void* data, std::size_t bytes) {
    const auto address = reinterpret_cast<std::uintptr_t>(data);
    return {address, address + bytes};
  }

  std::size_t bytes() const { return end - begin; }
  bool meets(Addresses other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
};

/// What a tensor and all views of it have in common.
struct Memory {
  Device device = Device::cpu();
  Addresses bounds{};
  bool writable = true;
  std::shared_ptr<void> owner{};  ///< May be null if the memory is borrowed.
  void* record = nullptr;         ///< What the back end that allocated it keeps about it, if anything.
};

/// For tensors whose ranges meet. It allocates nothing.
bool share_a_byte(const Tensor::State& first, const Tensor::State& second);

/// New memory, aligned for a workspace, under a spec whose elements fill a range with no gaps.
Tensor allocate(Spec spec, Device device, Stream stream);

/// The elements on the host, once the device has finished its work: the tensor itself if it is already so laid out.
Tensor read_row_major(const Tensor& tensor);

}  // namespace ricci::runtime

namespace ricci {

/// All that a call compares is worked out here, once.
struct Tensor::State {
  runtime::Memory memory{};
  std::byte* data = nullptr;
  Spec spec{};        ///< With a stride for every axis.
  Spec normalized{};  ///< As plans spell it.
  std::int64_t size = 0;
  runtime::Addresses addresses{};  ///< The least range that holds every element.

  /// Whether the two have the same elements at the same positions.
  bool is_same_view(const State& other) const { return data == other.data && normalized == other.normalized; }

  /// Whether the two may share a byte. Only strides that are too tangled to work out leave a doubt.
  bool overlaps(const State& other) const {
    return addresses.meets(other.addresses) && (data == other.data || runtime::share_a_byte(*this, other));
  }

  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(data); }
  std::byte* first_byte() const { return data - (address() - addresses.begin); }
};

}  // namespace ricci
