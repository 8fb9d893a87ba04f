// DLPack in and out, as templates over the structs of the caller's own dlpack.h, of version 0.6 or later. Ordering the
// work of the other side's streams is up to the caller.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "ricci/error.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {
namespace dlpack {

/// The members of a `DLDataType`.
struct DataType {
  int code = 0;
  int bits = 0;
  int lanes = 1;

  bool operator==(const DataType&) const = default;
};

DataType type_of(DType dtype);

/// Throws for a type that Ricci lacks.
DType dtype_of(DataType type);

/// The `DLDeviceType`.
int type_of(Device device);

/// Pinned memory counts as the CPU's, and managed memory as a GPU's. Throws for other kinds of device.
Device device_of(int type, int index);

/// The major version, and the read-only flag, of a `DLManagedTensorVersioned`.
inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint64_t read_only = 1;

/// Throws for any other major version, whose structs may differ.
void check_version(std::uint32_t major);

template <class Managed>
concept Versioned = requires(Managed managed) { managed.flags; };

}  // namespace dlpack

/// A tensor that borrows the elements of a `DLTensor`, and keeps `owner` alive.
template <class DLTensor>
  requires requires(DLTensor source) { source.byte_offset; }
Tensor view(const DLTensor& source, bool writable = true, const std::shared_ptr<void>& owner = {}) {
  void* data = static_cast<std::byte*>(source.data) + source.byte_offset;
  const dlpack::DataType type{source.dtype.code, source.dtype.bits, source.dtype.lanes};
  const DType dtype = dlpack::dtype_of(type);
  const Device device = dlpack::device_of(source.device.device_type, source.device.device_id);
  Shape shape(source.shape, source.shape + source.ndim);
  Strides strides = source.strides == nullptr ? Strides() : Strides(source.strides, source.strides + source.ndim);
  return writable ? view(data, dtype, std::move(shape), std::move(strides), device, owner)
                  : view(static_cast<const void*>(data), dtype, std::move(shape), std::move(strides), device, owner);
}

/// Takes over a `DLManagedTensor` or a `DLManagedTensorVersioned`. Its deleter runs when the last handle goes, or at
/// once if this throws.
template <class Managed>
Tensor from_dlpack(Managed* managed) {
  if (managed == nullptr) throw Error(ErrorKind::argument, "the DLPack tensor is null");
  const std::shared_ptr<Managed> owner(managed, [](Managed* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
  bool writable = true;
  if constexpr (dlpack::Versioned<Managed>) {
    dlpack::check_version(managed->version.major);
    writable = (managed->flags & dlpack::read_only) == 0;
  }
  return view(managed->dl_tensor, writable, owner);
}

/// A new `DLManagedTensor` or `DLManagedTensorVersioned` that shares the tensor's elements until its deleter is called.
/// Only the latter can stand for a read-only tensor.
template <class Managed>
Managed* to_dlpack(const Tensor& tensor) {
  struct Holder {
    Tensor tensor;
    Shape shape;
    Strides strides;
    Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): the device is set below.
  };
  auto holder = std::make_unique<Holder>(Holder{tensor, tensor.shape(), tensor.strides()});
  Managed& managed = holder->managed;
  auto& target = managed.dl_tensor;
  if constexpr (dlpack::Versioned<Managed>) {
    managed.version.major = dlpack::major_version;
    managed.flags = tensor.writable() ? 0 : dlpack::read_only;
    target.data = const_cast<void*>(tensor.data());
  } else {
    target.data = tensor.mutable_data();
  }
  const dlpack::DataType type = dlpack::type_of(tensor.dtype());
  target.dtype = {static_cast<std::uint8_t>(type.code), static_cast<std::uint8_t>(type.bits), 1};
  target.device.device_type = static_cast<decltype(target.device.device_type)>(dlpack::type_of(tensor.device()));
  target.device.device_id = tensor.device().index();
  target.ndim = static_cast<std::int32_t>(tensor.rank());
  target.shape = holder->shape.data();
  target.strides = holder->strides.data();
  managed.deleter = [](Managed* self) { delete static_cast<Holder*>(self->manager_ctx); };
  managed.manager_ctx = holder.release();
  return &managed;
}

}  // namespace ricci
#pragma GCC visibility pop
