#include "ricci/dlpack.hpp"

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::dlpack {
namespace {

// The values of DLDataTypeCode and DLDeviceType.
enum Code : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  real = 2,
  brain_float = 4,
  complex = 5,
  truth = 6,
  float8_e4m3fn = 10,
  float8_e5m2 = 12
};
enum Place : std::uint8_t { host = 1, gpu = 2, pinned = 3, managed = 13 };

Code code_of(DType dtype) {
  switch (ir::class_of(dtype)) {
    case ir::TypeClass::boolean:
      return truth;
    case ir::TypeClass::signed_integer:
      return signed_integer;
    case ir::TypeClass::unsigned_integer:
      return unsigned_integer;
    case ir::TypeClass::complex:
      return complex;
    default:
      if (size_of(dtype) == 1) return dtype == DType::e4m3 ? float8_e4m3fn : float8_e5m2;
      return dtype == DType::bf16 ? brain_float : real;
  }
}

}  // namespace

DataType type_of(DType dtype) { return {code_of(dtype), static_cast<int>(8 * size_of(dtype))}; }

DType dtype_of(DataType type) {
  for (const ir::TypeInfo& row : ir::type_table) {
    if (static_cast<int>(8 * row.bytes) == type.bits && type_of(row.type) == type) return row.type;
  }
  fail(ErrorKind::type, "Ricci lacks DLPack's type with the code {}, {} bits and {} lanes", type.code, type.bits,
       type.lanes);
}

void check_version(std::uint32_t major) {
  if (major != major_version) fail(ErrorKind::argument, "DLPack {} is not supported", major);
}

int type_of(Device device) { return runtime::calls_of(device).dlpack_type; }

Device device_of(int type, int index) {
  if (type == host || type == pinned) return Device::cpu();
  if (type == gpu || type == managed) return Device::cuda(index);
  fail(ErrorKind::device, "DLPack's device type {} is neither a CPU nor a CUDA device", type);
}

}  // namespace ricci::dlpack
