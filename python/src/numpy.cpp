#include "python/src/numpy.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace ricci::python::numpy {
namespace {

namespace nb = nanobind;

/// The start of `PyArrayObject_fields`, which NumPy 1 and 2 share. Declaring it saves building against either.
struct Fields {
  PyObject head;
  void* data;
  int rank;
  const Py_ssize_t* shape;
  const Py_ssize_t* strides;  ///< In bytes.
  PyObject* base;
  PyObject* dtype;
  unsigned flags;
};

constexpr unsigned row_major_flag = 0x1;
constexpr unsigned aligned_flag = 0x100;
constexpr unsigned writable_flag = 0x400;

struct KnownType {
  DType own;
  PyObject* object;
};

/// These references are never given back.
struct Objects {
  nb::handle array_type;
  nb::handle empty;
  nb::handle transpose;
  std::vector<KnownType> types;
};

Objects& objects() {
  static auto* const known = new Objects;  // A daemon thread may call while the process exits.
  return *known;
}

nb::object tuple_of(std::span<const std::int64_t> numbers) {
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(numbers)));
  if (!tuple) throw nb::python_error();
  for (Py_ssize_t place = 0; const std::int64_t number : numbers) {
    PyTuple_SetItem(tuple.ptr(), place++, nb::int_(number).release().ptr());
  }
  return tuple;
}

const Fields* fields_of(nb::handle array) {
  return array.type().is(objects().array_type) ? reinterpret_cast<const Fields*>(array.ptr()) : nullptr;
}

}  // namespace

void start(nb::handle array_type, nb::handle empty, const nb::dict& dtypes) {
  objects() = {array_type.inc_ref(), empty.inc_ref(), nb::getattr(array_type, "transpose").release(), {}};
  for (const auto [name, dtype] : dtypes) {
    objects().types.push_back({parse_dtype(nb::cast<std::string_view>(name)), dtype.inc_ref().ptr()});
  }
}

std::optional<Tensor> view_of(nb::handle array, bool is_written) {
  const Fields* fields = fields_of(array);
  const unsigned needed = aligned_flag | (is_written ? writable_flag : 0);
  if (fields == nullptr || (fields->flags & needed) != needed) return std::nullopt;
  const auto type = std::ranges::find(objects().types, fields->dtype, &KnownType::object);
  if (type == objects().types.end()) return std::nullopt;

  const auto bytes = static_cast<std::int64_t>(size_of(type->own));
  Strides strides;
  if ((fields->flags & row_major_flag) == 0) strides.assign(fields->strides, fields->strides + fields->rank);
  for (std::int64_t& stride : strides) {
    if (stride % bytes != 0) return std::nullopt;
    stride /= bytes;
  }
  return view(fields->data, type->own, Shape(fields->shape, fields->shape + fields->rank), std::move(strides));
}

bool is_row_major(nb::handle array) {
  const Fields* fields = fields_of(array);
  return fields != nullptr && (fields->flags & row_major_flag) != 0;
}

bool are_row_major(const nb::sequence& arrays) {
  for (std::size_t index = 0, count = nb::len(arrays); index < count; ++index) {
    if (!is_row_major(arrays[index])) return false;
  }
  return true;
}

nb::object empty(DType dtype, const Shape& shape) {
  const auto type = std::ranges::find(objects().types, dtype, &KnownType::own);
  return type == objects().types.end() ? nb::object() : objects().empty(tuple_of(shape), nb::handle(type->object));
}

nb::object transposed(const nb::object& array, std::span<const std::int64_t> axes) {
  return std::ranges::is_sorted(axes) ? array : objects().transpose(array, tuple_of(axes));
}

}  // namespace ricci::python::numpy
