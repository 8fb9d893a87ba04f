#include "runtime/cuda/backend.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/cuda/substitute.hpp"

namespace ricci::cuda {

std::string binary_format() { return substitute() != nullptr ? substitute()->compiler_identity : "cubin"; }

std::string compiler_identity() { return substitute() != nullptr ? substitute()->compiler_identity : nvrtc_identity(); }

std::string compile_binary(const std::string& source, const std::string& target) {
  return substitute() != nullptr ? substitute()->compile(source, target) : compile_with_nvrtc(source, target).cubin;
}

std::string compile_ptx(const std::string& source, const std::string& target) {
  return compile_with_nvrtc(source, target).ptx;
}

}  // namespace ricci::cuda
