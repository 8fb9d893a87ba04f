// The input is a .npy file.
#include "ricci/npy.hpp"

#include <sys/mman.h>

#include <string>

#include "compiler/support/fail.hpp"
#include "runtime/base/file.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace ricci::fuzz {
namespace {

void load(std::string_view bytes) {
  const runtime::File file(memfd_create("input.npy", MFD_CLOEXEC));
  file.write(bytes);
  const std::string path = "/proc/self/fd/" + std::to_string(file.descriptor());
  const Tensor tensor = load_npy(path);
  ensure(tensor.shape() == load_npy_spec(path).shape, "a file's spec is that of its tensor");
}

}  // namespace
}  // namespace ricci::fuzz

RICCI_FUZZ_TARGET(ricci::fuzz::load)
