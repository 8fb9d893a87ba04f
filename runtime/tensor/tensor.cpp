#include "ricci/tensor.hpp"

#include <fmt/format.h>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/lower_expression.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/device/backends.hpp"

namespace ricci {
namespace {

using runtime::Addresses;
using runtime::Memory;

/// Everything but the memory, for a valid spec whose alignment is still to be found.
std::shared_ptr<Tensor::State> lay_out(Spec spec, std::byte* data) {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  const std::int64_t size = ir::element_count(spec.shape);
  const std::size_t needed = size_of(ir::part_type(spec.dtype));
  if (size > 0 && data == nullptr) fail(ErrorKind::argument, "the view has {} elements, but its pointer is null", size);
  if (size > 0 && address % needed != 0) {
    fail(ErrorKind::argument, "the pointer {:#x} is misaligned: {} needs a multiple of {} bytes", address,
         to_string(spec.dtype), needed);
  }
  spec.alignment = ir::alignment_after(ir::max_alignment, size == 0 ? 0 : static_cast<std::int64_t>(address));
  spec.nonzeros.reset();
  auto state = std::make_shared<Tensor::State>();
  const ir::ByteRange range = spec.strides.empty()
                                  ? ir::ByteRange{0, size * static_cast<std::int64_t>(size_of(spec.dtype))}
                                  : ir::byte_range(spec);
  state->data = data;
  state->size = size;
  state->addresses = {address + range.begin, address + range.end};
  state->normalized = spec;
  if (spec.strides.empty()) {
    spec.strides = row_major_strides(spec.shape);
  } else {
    state->normalized = ir::normalize(std::move(state->normalized));
  }
  state->spec = std::move(spec);
  return state;
}

Tensor assemble(std::shared_ptr<Tensor::State> state, Memory memory) {
  state->memory = std::move(memory);
  return Tensor(std::move(state));
}

Tensor borrow(void* data, Spec spec, Memory memory) {
  ir::validate(spec, "the view");
  auto state = lay_out(std::move(spec), static_cast<std::byte*>(data));
  memory.bounds = state->addresses;
  return assemble(std::move(state), std::move(memory));
}

}  // namespace

Tensor runtime::allocate(Spec spec, Device device, Stream stream) {
  ir::validate(spec, "the tensor");
  const ir::ByteRange range = ir::byte_range(spec);
  const std::int64_t bytes = range.end - range.begin;
  if (bytes > device.total_memory()) {
    fail(ErrorKind::memory, "{} has too little memory for {}, which needs {} bytes: it has {} in all",
         to_string(device), to_string(spec), bytes, device.total_memory());
  }
  Memory memory{.device = device};
  if (bytes > 0) {
    Allocated block = calls_of(device).allocate(device.index(), bytes, stream);
    memory.owner = std::move(block.owner);
    memory.record = block.record;
  }
  memory.bounds = Addresses::of(memory.owner.get(), bytes);
  auto state = lay_out(std::move(spec), static_cast<std::byte*>(memory.owner.get()) - range.begin);
  return assemble(std::move(state), std::move(memory));
}

Tensor runtime::read_row_major(const Tensor& tensor) {
  if (is_host(tensor.device()) && tensor.state().normalized.strides.empty()) return tensor;
  synchronize(tensor.device());  // Borrowed memory does not know which streams have written it.
  return tensor.to(Device::cpu());
}

Tensor::Tensor() {
  static const Tensor& none = *new Tensor(empty(DType::f32, {0}));  // Outlives the user's static objects.
  *this = none;
}

Tensor Tensor::empty(DType dtype, Integers shape, Device device, Stream stream) {
  return runtime::allocate({.dtype = dtype, .shape = std::move(shape)}, device, stream);
}

Tensor Tensor::zeros(DType dtype, Integers shape, Device device, Stream stream) {
  Tensor tensor = empty(dtype, std::move(shape), device, stream);
  if (tensor.size() > 0) runtime::calls_of(device).clear(tensor, stream);
  return tensor;
}

Tensor Tensor::for_values(DType dtype, Shape shape, std::size_t count) {
  if (const std::int64_t size = ir::element_count(shape); std::cmp_not_equal(size, count)) {
    fail(ErrorKind::shape, "the shape [{}] needs {} values, but got {}", fmt::join(shape, ","), size, count);
  }
  return empty(dtype, std::move(shape));
}

DType Tensor::dtype() const noexcept { return state_->spec.dtype; }
const Shape& Tensor::shape() const noexcept { return state_->spec.shape; }
const Strides& Tensor::strides() const noexcept { return state_->spec.strides; }
Device Tensor::device() const noexcept { return state_->memory.device; }
std::size_t Tensor::rank() const noexcept { return state_->spec.shape.size(); }
std::int64_t Tensor::size() const noexcept { return state_->size; }
bool Tensor::writable() const noexcept { return state_->memory.writable; }
const Spec& Tensor::spec() const noexcept { return state_->spec; }
const void* Tensor::data() const noexcept { return state_->data; }

void* Tensor::mutable_data() const {
  if (!writable()) fail(ErrorKind::argument, "the tensor is read-only, since it is a view of const memory");
  return state_->data;
}

Tensor Tensor::as_strided(Integers shape, Integers strides, std::int64_t offset) const {
  Spec spec{.dtype = dtype(), .shape = std::move(shape), .strides = std::move(strides)};
  ir::validate(spec, "the view");
  const ir::ByteRange range = ir::byte_range(spec);
  if (range.begin == range.end) return assemble(lay_out(std::move(spec), state_->data), state_->memory);

  const auto element_bytes = static_cast<std::int64_t>(size_of(dtype()));
  const auto address = reinterpret_cast<std::uintptr_t>(state_->data);
  const std::int64_t first = -static_cast<std::int64_t>(address - state_->memory.bounds.begin) / element_bytes;
  const std::int64_t end = static_cast<std::int64_t>(state_->memory.bounds.end - address) / element_bytes;
  if (offset < first - (range.begin / element_bytes) || offset > end - (range.end / element_bytes)) {
    fail(ErrorKind::argument, "the view {} at offset {} leaves the tensor's memory, whose offsets run from {} to {}",
         to_string(spec), offset, first, end - 1);
  }
  return assemble(lay_out(std::move(spec), state_->data + (offset * element_bytes)), state_->memory);
}

Tensor Tensor::to(Device device, Stream stream) const {
  Tensor result = empty(dtype(), shape(), device, stream);
  copy(*this, result, stream);
  return result;
}

Tensor Tensor::read(DType expected) const {
  if (expected != dtype()) {
    fail(ErrorKind::type, "the tensor holds {}, and cannot be read as {}", to_string(dtype()), to_string(expected));
  }
  return runtime::read_row_major(*this);
}

Tensor Tensor::read_one(DType expected) const {
  if (size() != 1) fail(ErrorKind::shape, "item() needs exactly one element, but the tensor has {}", size());
  return read(expected);
}

Tensor view(void* data, DType dtype, Integers shape, Integers strides, Device device, std::shared_ptr<void> owner) {
  return borrow(data, {dtype, std::move(shape), std::move(strides)}, {.device = device, .owner = std::move(owner)});
}

Tensor view(const void* data, DType dtype, Integers shape, Integers strides, Device device,
            std::shared_ptr<void> owner) {
  return borrow(const_cast<void*>(data), {dtype, std::move(shape), std::move(strides)},
                {.device = device, .writable = false, .owner = std::move(owner)});
}

}  // namespace ricci
