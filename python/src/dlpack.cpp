#include "python/src/dlpack.hpp"

#include <cstdint>
#include <string>

#include "ricci/dlpack.hpp"

namespace ricci::python {
namespace {

namespace nb = nanobind;
using nb::dlpack::dltensor;

// These have the layouts of `DLPackVersion`, `DLManagedTensorVersioned` and `DLPackExchangeAPI`, which nanobind does
// not declare. The older `DLManagedTensor` starts with its tensor.
struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

struct Versioned {
  Version version;
  void* context;
  void* deleter;
  std::uint64_t flags;
  dltensor tensor;
};

struct ExchangeApi {
  Version version;
  void* older;
  void* allocate;
  void* from_python;
  void* to_python;
  int (*describe)(void* array, dltensor* tensor);
};

template <class Content>
const Content& open(nb::handle capsule, const char* name) {
  const auto* content = static_cast<const Content*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (content == nullptr) throw nb::python_error();
  if constexpr (requires { content->version; }) dlpack::check_version(content->version.major);
  return *content;
}

}  // namespace

dltensor look_into(nb::handle exported) {
  if (PyCapsule_IsValid(exported.ptr(), "dltensor") != 0) return open<dltensor>(exported, "dltensor");
  if (nb::isinstance<nb::capsule>(exported)) return open<Versioned>(exported, "dltensor_versioned").tensor;

  static const nb::handle attribute = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  const auto& api = open<ExchangeApi>(nb::getattr(exported.type(), attribute), "dlpack_exchange_api");
  dltensor tensor;
  if (api.describe(exported.ptr(), &tensor) == 0) return tensor;
  nb::python_error cause;
  nb::raise_from(cause, nb::module_::import_("ricci._errors").attr("ArgumentError"),
                 "Ricci needs a dense array whose elements are in memory: not a sparse, nested, quantized or meta "
                 "tensor, nor one under a transform of torch.func");
}

}  // namespace ricci::python
