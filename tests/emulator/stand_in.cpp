#include "tests/emulator/stand_in.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include "runtime/cuda/driver/library.hpp"
#include "tests/emulator/driver.hpp"

namespace ricci::emulator {
namespace {

/// Asks the driver itself, because the runtime keeps to the first one that it uses.
bool has_gpu() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  int major = 0;
  return library != nullptr && RICCI_SYMBOL(library, cuInit)(0) == CUDA_SUCCESS &&
         RICCI_SYMBOL(library, cuDeviceGetAttribute)(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) ==
             CUDA_SUCCESS &&
         major >= 8;
}

}  // namespace

void stand_in_for_missing_gpu() {
  if (!has_gpu()) cuda::install(substitute());
}

}  // namespace ricci::emulator
