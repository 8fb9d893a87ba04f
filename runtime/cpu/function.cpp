#include "runtime/cpu/function.hpp"

#include "compiler/support/busy.hpp"

namespace ricci::cpu {

Function::Function(std::string_view object, std::string_view name) {
  const Busy busy;
  code_ = kernels_.load(object, name);
  entry_ = code_->entry();
}

Function::~Function() {
  const Busy busy;
  code_.reset();
}

}  // namespace ricci::cpu
