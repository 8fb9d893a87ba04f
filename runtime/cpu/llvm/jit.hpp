#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/cpu/llvm/code_pages.hpp"
#include "runtime/cpu/module.hpp"

namespace ricci::cpu {

/// Links objects into this process. It must outlive the code that it returns.
class Jit {
 public:
  explicit Jit(bool (*is_interrupted)());

  std::unique_ptr<Code> load(std::string_view object, std::string_view name);

 private:
  std::map<std::string, void*> symbols_;  ///< All that kernels may call.
  CodePages pages_;
};

}  // namespace ricci::cpu
