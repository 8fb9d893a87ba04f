// Loops and branches in LLVM IR.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "codegen/cpu/value.hpp"

namespace ricci::cpu {

/// What a loop hands from one pass to the next.
using Values = std::vector<Value>;

/// A loop from `begin` up to `end`, which must be the greater. Returns what the last pass returned.
inline Values loop(Builder& builder, llvm::Value* begin, llvm::Value* end, Values carried,
                   llvm::function_ref<Values(llvm::Value* index, Values carried)> body) {
  if (begin == builder.getInt64(0) && end == builder.getInt64(1)) return body(begin, std::move(carried));

  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* head = llvm::BasicBlock::Create(builder.getContext(), "loop", before->getParent());
  builder.CreateBr(head);
  builder.SetInsertPoint(head);
  const auto carry = [&](llvm::Value* initial, const char* name) {
    llvm::PHINode* phi = builder.CreatePHI(initial->getType(), 2, name);
    phi->addIncoming(initial, before);
    return phi;
  };
  llvm::PHINode* index = carry(begin, "index");
  for (Value& value : carried) {
    for (llvm::Value*& part : value) part = carry(part, "total");
  }

  Values results = body(index, carried);

  for (std::size_t value = 0; value < carried.size(); ++value) {
    for (std::size_t part = 0; part < carried[value].size(); ++part) {
      llvm::cast<llvm::PHINode>(carried[value][part])->addIncoming(results[value][part], builder.GetInsertBlock());
    }
  }
  llvm::Value* next = builder.CreateNSWAdd(index, builder.getInt64(1), "next");
  index->addIncoming(next, builder.GetInsertBlock());
  llvm::BasicBlock* after = llvm::BasicBlock::Create(builder.getContext(), "done", before->getParent());
  builder.CreateCondBr(builder.CreateICmpNE(next, end), head, after);
  builder.SetInsertPoint(after);
  return results;
}

/// A loop that carries nothing.
inline void loop(Builder& builder, llvm::Value* begin, llvm::Value* end, llvm::function_ref<void(llvm::Value*)> body) {
  loop(builder, begin, end, {}, [&](llvm::Value* index, const Values&) {
    body(index);
    return Values();
  });
}

/// Emits `body(true)` and `body(false)`, and runs the one that `condition` picks.
inline void branch(Builder& builder, llvm::Value* condition, llvm::function_ref<void(bool)> body) {
  const auto block = [&](const char* name) {
    return llvm::BasicBlock::Create(builder.getContext(), name, builder.GetInsertBlock()->getParent());
  };
  llvm::BasicBlock* taken = block("then");
  llvm::BasicBlock* other = block("else");
  llvm::BasicBlock* after = block("join");
  builder.CreateCondBr(condition, taken, other);
  for (llvm::BasicBlock* arm : {taken, other}) {
    builder.SetInsertPoint(arm);
    body(arm == taken);
    builder.CreateBr(after);
  }
  builder.SetInsertPoint(after);
}

}  // namespace ricci::cpu
