#include "python/src/exchange.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>

namespace ricci::python {
namespace {

/// The methods of a library. Their names are interned once, which halves the cost of a call.
struct Methods {
  nb::handle read = PyUnicode_InternFromString("export");
  nb::handle write = PyUnicode_InternFromString("export_output");
  nb::handle empty = PyUnicode_InternFromString("empty");
  nb::handle stream = PyUnicode_InternFromString("stream");
};

const Methods& methods() {
  static const Methods names;
  return names;
}

Ordinal ordinal_of(Device device) { return device.kind() == DeviceKind::cuda ? Ordinal(device.index()) : Ordinal(); }

}  // namespace

template <class Array>
Tensor Exchange::borrow(nb::handle exported) {
  Array array;
  if (!nb::try_cast(exported, array, /*convert=*/false)) {
    throw Error(ErrorKind::argument, Array::ReadOnly ? "an array cannot be read through DLPack"
                                                     : "an output cannot be written through DLPack");
  }
  const nb::dlpack::dtype type = array.dtype();
  const DType dtype = dlpack::dtype_of({type.code, type.bits, type.lanes});
  const Device device = dlpack::device_of(array.device_type(), array.device_id());
  if (!device_) device_ = device;

  // CuPy divides a negative stride in bytes as if it had no sign. This mends that, and changes no other stride.
  Strides strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  const std::size_t size = array.itemsize();
  for (std::int64_t& stride : strides) {
    stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * size) / static_cast<std::int64_t>(size);
  }

  borrowed_.emplace_back(array);
  return view(array.data(), dtype, {array.shape_ptr(), array.shape_ptr() + array.ndim()}, std::move(strides), device);
}

Tensor Exchange::read(nb::handle array) { return borrow<nb::ndarray<nb::ro>>(library_.attr(methods().read)(array)); }

Tensor Exchange::write(nb::handle array) {
  return outputs_.emplace_back(borrow<nb::ndarray<>>(library_.attr(methods().write)(array)), nb::borrow(array)).first;
}

Tensor Exchange::create(const Spec& spec, Device device) {
  const nb::gil_scoped_acquire gil;
  Strides strides = row_major_strides(spec.shape);
  const nb::object made =
      library_.attr(methods().empty)(spec.shape, strides, to_string(spec.dtype), ordinal_of(device));
  const auto [array, address] = nb::cast<std::pair<nb::object, std::uintptr_t>>(made);
  Tensor tensor = view(std::bit_cast<void*>(address), spec.dtype, spec.shape, std::move(strides), device);
  return outputs_.emplace_back(std::move(tensor), array).first;
}

nb::object Exchange::array_of(const Tensor& output) const {
  return std::ranges::find(outputs_, &output.state(), [](const auto& held) { return &held.first.state(); })->second;
}

Stream Exchange::stream() const {
  const Ordinal gpu = ordinal_of(device());
  if (!gpu) return {};
  return std::bit_cast<CUstream_st*>(nb::cast<std::uintptr_t>(library_.attr(methods().stream)(*gpu)));
}

void* Exchange::allocate(std::size_t bytes, Device device, Stream) {
  return create({DType::u8, {static_cast<std::int64_t>(bytes)}}, device).mutable_data();
}

std::uintptr_t address_of(const nb::ndarray<nb::ro>& array) { return std::bit_cast<std::uintptr_t>(array.data()); }

nb::ndarray<nb::array_api> empty(const Shape& shape, std::string_view dtype, Ordinal gpu) {
  const Tensor tensor = Tensor::empty(parse_dtype(dtype), shape, gpu ? Device::cuda(*gpu) : Device::cpu());
  const nb::capsule owner(new Tensor(tensor), [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  const std::vector<std::size_t> extents(shape.begin(), shape.end());
  const dlpack::DataType type = dlpack::type_of(tensor.dtype());
  return {tensor.mutable_data(),
          extents.size(),
          extents.data(),
          owner,
          /*strides=*/nullptr,
          {static_cast<std::uint8_t>(type.code), static_cast<std::uint8_t>(type.bits), 1},
          dlpack::type_of(tensor.device()),
          tensor.device().index()};
}

}  // namespace ricci::python
