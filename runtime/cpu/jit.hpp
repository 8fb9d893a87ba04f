#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/cpu/module.hpp"

namespace llvm::orc {
class LLJIT;
}  // namespace llvm::orc

namespace ricci::cpu {

/// Links objects into this process. It must outlive the functions that it returns.
class Jit {
 public:
  Jit();
  ~Jit();

  std::unique_ptr<Function> load(std::string_view object, std::string_view name);

 private:
  class Loaded;

  std::mutex mutex_;
  std::unique_ptr<llvm::orc::LLJIT> orc_;
  std::uint64_t libraries_made_ = 0;
};

}  // namespace ricci::cpu
