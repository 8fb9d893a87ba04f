#include "runtime/cpu/function.hpp"

#include "compiler/support/busy.hpp"
#include "runtime/cpu/tasks.hpp"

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

void Function::run(const Tasks& tasks, int threads) const {
  if (tasks.count > 1 && threads > 1) {
    run_in_team(tasks, kernels_, threads);
  } else {
    run_alone(tasks);
  }
}

}  // namespace ricci::cpu
