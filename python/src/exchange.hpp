#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ricci/ricci.hpp"

namespace ricci::python {

namespace nb = nanobind;

/// One call's dealings with the library that its arrays belong to, which is a `ricci._library.Library`. It holds each
/// array until the call ends. Only the functions that Ricci calls back may be called without the GIL.
class Exchange final : public Allocator {
 public:
  explicit Exchange(nb::handle library, bool has_ndarrays = false) : library_(library), has_ndarrays_(has_ndarrays) {}

  Tensor read(nb::handle array);
  Tensor write(nb::handle array);

  /// A new row-major array of the library's.
  Tensor create(const Spec& spec, Device device);

  /// The array behind a tensor from `write` or `create`.
  nb::object array_of(const Tensor& output) const;

  /// Those of the first array so far.
  Device device() const { return device_.value_or(Device::cpu()); }
  Stream stream() const;

  /// Puts a one-shot call on the library's stream and in its memory, and has it follow the library's deterministic
  /// mode.
  void route(Options& options);

  /// On a GPU, the workspace comes from the library, so that two pools do not compete for the memory.
  Allocator* allocator() { return device().kind() == DeviceKind::cuda ? this : nullptr; }

  void* allocate(std::size_t bytes, Device device, Stream stream) override;

  /// The library frees the memory, in order on its stream, once the call has ended.
  void deallocate(void*, std::size_t, Device, Stream) noexcept override {}

 private:
  Tensor borrow(nb::handle array, bool is_written);
  Tensor borrow_exported(nb::object exported);

  nb::handle library_;
  bool has_ndarrays_;  ///< Then the library is NumPy.
  std::optional<Device> device_;
  std::vector<nb::object> borrowed_;
  std::vector<std::pair<Tensor, nb::object>> outputs_;
};

/// How devices pass to and from a library: a GPU's ordinal, or nothing for the CPU.
using Ordinal = std::optional<int>;

/// The least range of addresses that holds every element: its first, and the one past its last.
std::pair<std::uintptr_t, std::uintptr_t> addresses_of(const Tensor& tensor);

/// The address of the first element in a DLPack capsule.
std::uintptr_t address_of(nb::handle capsule);

/// Row-major memory of Ricci's own, for a library whose arrays cannot be written.
nb::ndarray<nb::array_api> empty(const Shape& shape, std::string_view dtype, Ordinal gpu);

/// A copy on the host of the elements in a DLPack capsule.
nb::ndarray<nb::array_api> copy_to_host(nb::handle capsule);

}  // namespace ricci::python
