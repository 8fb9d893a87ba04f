// Lets the library link until the CUDA generator exists.
#include "codegen/cuda/generate.hpp"

#include "compiler/support/fail.hpp"

ricci::codegen::Implementation ricci::cuda::generate(const ir::Kernel&, const Settings&) {
  fail(ErrorKind::internal, "the CUDA generator is not written yet");
}
