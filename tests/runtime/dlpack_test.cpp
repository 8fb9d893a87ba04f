#include <dlpack/dlpack.h>

#include "compiler/ir/types.hpp"
#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

/// The members of `DLManagedTensorVersioned`, which is newer than Debian's header.
struct Versioned {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(Versioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};

/// A 2 x 2 matrix that starts at its second value, and counts the calls of its deleter.
template <class Managed>
struct Lent {
  Lent() {
    managed.dl_tensor = {values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, sizeof(float)};
    managed.manager_ctx = &deletions;
    managed.deleter = [](Managed* self) { ++*static_cast<int*>(self->manager_ctx); };
  }

  Floats values = {0, 1, 2, 3, 4};
  Shape shape = {2, 2};
  int deletions = 0;
  Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): the constructor sets the device.
};

TEST_CASE("element types have DLPack's codes", "[runtime][dlpack]") {
  CHECK(dlpack::type_of(DType::i16) == dlpack::DataType{kDLInt, 16});
  CHECK(dlpack::type_of(DType::u64) == dlpack::DataType{kDLUInt, 64});
  CHECK(dlpack::type_of(DType::f16) == dlpack::DataType{kDLFloat, 16});
  CHECK(dlpack::type_of(DType::bf16) == dlpack::DataType{kDLBfloat, 16});
  CHECK(dlpack::type_of(DType::c128) == dlpack::DataType{kDLComplex, 128});
  for (int number = 0; number < std::ssize(ir::type_table); ++number) {
    CHECK(dlpack::dtype_of(dlpack::type_of(static_cast<DType>(number))) == static_cast<DType>(number));
  }
  CHECK_REFUSED(dlpack::dtype_of({kDLFloat, 32, 4}), type, "4 lanes");
  CHECK(dlpack::device_of(kDLCUDAHost, 0) == Device::cpu());
  CHECK_REFUSED(dlpack::device_of(kDLROCM, 0), device, "neither a CPU nor a CUDA device");
}

TEST_CASE("a DLPack tensor is deleted once, with its last handle or on a refusal", "[runtime][dlpack]") {
  Lent<DLManagedTensor> lent;
  {
    const Tensor transposed = from_dlpack(&lent.managed).as_strided({2, 2}, {1, 2});
    CHECK(transposed.to_vector<float>() == Floats{1, 3, 2, 4});
    CHECK(lent.deletions == 0);
  }
  CHECK(lent.deletions == 1);

  lent.managed.dl_tensor.dtype.code = kDLOpaqueHandle;
  CHECK_REFUSED(from_dlpack(&lent.managed), type, "lacks DLPack's type");
  CHECK(lent.deletions == 2);
  CHECK_REFUSED(from_dlpack<DLManagedTensor>(nullptr), argument, "null");
}

TEST_CASE("a versioned DLPack tensor may be read-only, and must be of version 1", "[runtime][dlpack]") {
  Lent<Versioned> lent;
  CHECK_REFUSED(from_dlpack(&lent.managed), argument, "DLPack 0");
  CHECK(lent.deletions == 1);
  lent.managed.version = {1, 3};
  CHECK(from_dlpack(&lent.managed).writable());
  lent.managed.flags = 1;
  const Tensor constant = from_dlpack(&lent.managed);
  CHECK_FALSE(constant.writable());
  CHECK_FALSE(from_dlpack(to_dlpack<Versioned>(constant)).writable());
  CHECK_REFUSED(to_dlpack<DLManagedTensor>(constant), argument, "read-only");
}

DEVICE_TEST_CASE(exported_tensor, "a tensor that is exported to DLPack outlives its handle") {
  auto* managed = to_dlpack<DLManagedTensor>(counting({2, 3}, device).as_strided({3, 2}, {1, 3}));
  const DLTensor& exported = managed->dl_tensor;
  CHECK(exported.device.device_type == (device == Device::cpu() ? kDLCPU : kDLCUDA));
  CHECK(Shape(exported.shape, exported.shape + exported.ndim) == Shape{3, 2});
  CHECK(Strides(exported.strides, exported.strides + exported.ndim) == Strides{1, 3});
  const Tensor back = from_dlpack(managed);
  CHECK(back.device() == device);
  CHECK(back.to_vector<float>() == Floats{0, 3, 1, 4, 2, 5});
}

}  // namespace
}  // namespace ricci::test
