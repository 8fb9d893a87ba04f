// Loops and branches in LLVM IR.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "codegen/cpu/value.hpp"

namespace ricci::cpu {

/// What a loop hands from one pass to the next.
using Values = std::vector<Value>;

/// Consecutive indices: at least one, and at most `most`.
struct Range {
  llvm::Value* begin = nullptr;
  std::int64_t most = 1;
  llvm::Value* end = nullptr;  ///< Null if there are just `most`.
};

/// One piece, when `count` things are cut into pieces of `size`.
inline Range piece(Builder& builder, llvm::Value* index, std::int64_t size, std::int64_t count) {
  if (size >= count) return {builder.getInt64(0), count};
  if (size == 1) return {index, 1};
  llvm::Value* begin = builder.CreateNSWMul(index, builder.getInt64(size));
  llvm::Value* end = builder.CreateNSWAdd(begin, builder.getInt64(size));
  return {begin, size, builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, end, builder.getInt64(count))};
}

/// Returns what the last pass returned.
inline Values loop(Builder& builder, const Range& range, Values carried,
                   llvm::function_ref<Values(llvm::Value* index, Values carried)> body) {
  if (range.most == 1) return body(range.begin, std::move(carried));

  llvm::Value* end = range.end ? range.end : builder.CreateNSWAdd(range.begin, builder.getInt64(range.most));
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* head = llvm::BasicBlock::Create(builder.getContext(), "loop", before->getParent());
  builder.CreateBr(head);
  builder.SetInsertPoint(head);
  const auto carry = [&](llvm::Value* initial, const char* name) {
    llvm::PHINode* phi = builder.CreatePHI(initial->getType(), 2, name);
    phi->addIncoming(initial, before);
    return phi;
  };
  llvm::PHINode* index = carry(range.begin, "index");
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
inline void loop(Builder& builder, const Range& range, llvm::function_ref<void(llvm::Value*)> body) {
  loop(builder, range, {}, [&](llvm::Value* index, const Values&) {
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
