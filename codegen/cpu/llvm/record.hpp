#pragma once

#include <cstddef>

#include "codegen/cpu/llvm/value.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

/// Reads a kernel's arguments: a word for each buffer, and then one for each of its parameters. A dynamic kernel in
/// cache tiles also has the number of its tasks, and then the lists of any folds.
class Record {
 public:
  Record(Builder& builder, const ir::Kernel& kernel, llvm::Value* words)
      : builder_(builder), kernel_(kernel), words_(words) {}

  llvm::Value* address(std::size_t word) const;

  /// Where a buffer's elements are. That of a plain value is its word.
  llvm::Value* pointer(std::size_t buffer) const;

  llvm::Value* parameter(std::size_t number) const;
  llvm::Value* value_of(const ir::Size& size) const;

  llvm::Value* task_count() const;

  /// The address of a fold's list.
  llvm::Value* list_of(std::size_t fold) const;

 private:
  Builder& builder_;
  const ir::Kernel& kernel_;
  llvm::Value* words_;
};

}  // namespace ricci::cpu
