#include "runtime/cuda/driver/substitute.hpp"

#include <utility>

#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

// Never destroyed, because tensors with static lifetime are freed through it.
const Substitute* installed = nullptr;

}  // namespace

void install(Substitute replacement) {
  ensure(installed == nullptr, "a substitute for CUDA is installed only once");
  installed = new Substitute(std::move(replacement));
}

const Substitute* substitute() noexcept { return installed; }

}  // namespace ricci::cuda
