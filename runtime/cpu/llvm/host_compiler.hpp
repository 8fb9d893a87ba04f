#pragma once

#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/Support/CodeGen.h>

#include <string>
#include <string_view>
#include <vector>

#include "codegen/cpu/nest/target.hpp"

namespace ricci::cpu {

/// LLVM's code generator, set up for the processor that it runs on.
class HostCompiler {
 public:
  HostCompiler();

  Target target() const { return target_; }

  /// LLVM's version, the processor and its features.
  std::string identity() const;

  /// "x86_64", "avx2" and so on, in order.
  std::vector<std::string> features() const;

  /// LLVM IR as an object file or as assembly language. Calls share no state, so they may overlap.
  std::string compile(std::string_view source, llvm::CodeGenFileType form, const std::string& processor = {}) const;

 private:
  llvm::orc::JITTargetMachineBuilder host_;
  Target target_;
};

}  // namespace ricci::cpu
