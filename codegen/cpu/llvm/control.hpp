// Loops and branches in LLVM IR.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/MDBuilder.h>

#include <utility>
#include <vector>

#include "codegen/cpu/llvm/value.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {

/// Consecutive indices: at least one and at most `most`, unless the range is dynamic.
struct Range {
  llvm::Value* begin = nullptr;
  std::int64_t most = 1;
  llvm::Value* end = nullptr;  ///< Null if there are just `most`.

  static constexpr std::int64_t unbounded = INT64_MAX;

  /// Any number of indices, or none.
  static Range dynamic(llvm::Value* first, llvm::Value* past_last) { return {first, unbounded, past_last}; }
  bool is_dynamic() const { return most == unbounded; }
};

/// The pieces of `size` that a range from 0 is cut into.
inline Range pieces(Builder& builder, std::int64_t size, const Range& whole) {
  if (!whole.is_dynamic()) return {whole.begin, divide_up(whole.most, size)};
  llvm::Value* rounded_up = builder.CreateNSWAdd(whole.end, builder.getInt64(size - 1));
  return Range::dynamic(whole.begin, builder.CreateUDiv(rounded_up, builder.getInt64(size)));
}

/// One of those pieces.
inline Range piece(Builder& builder, llvm::Value* index, std::int64_t size, const Range& whole) {
  if (size >= whole.most) return whole;
  if (size == 1) return {index, 1};
  llvm::Value* begin = builder.CreateNSWMul(index, builder.getInt64(size));
  llvm::Value* end = builder.CreateNSWAdd(begin, builder.getInt64(size));
  llvm::Value* count = whole.is_dynamic() ? whole.end : builder.getInt64(whole.most);
  return {begin, size, builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, end, count)};
}

/// Returns what the last pass returned, or `carried` if there is none.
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
  llvm::BasicBlock* after = llvm::BasicBlock::Create(builder.getContext(), "done");
  if (range.is_dynamic()) {
    llvm::BasicBlock* pass = llvm::BasicBlock::Create(builder.getContext(), "pass", before->getParent());
    builder.CreateCondBr(builder.CreateICmpNE(index, end), pass, after);
    builder.SetInsertPoint(pass);
  }

  Values results = body(index, carried);

  for (std::size_t value = 0; value < carried.size(); ++value) {
    for (std::size_t part = 0; part < carried[value].size(); ++part) {
      llvm::cast<llvm::PHINode>(carried[value][part])->addIncoming(results[value][part], builder.GetInsertBlock());
    }
  }
  llvm::Value* next = builder.CreateNSWAdd(index, builder.getInt64(1), "next");
  index->addIncoming(next, builder.GetInsertBlock());
  if (range.is_dynamic()) {
    builder.CreateBr(head);
  } else {
    builder.CreateCondBr(builder.CreateICmpNE(next, end), head, after);
  }
  after->insertInto(before->getParent());
  builder.SetInsertPoint(after);
  return range.is_dynamic() ? carried : results;
}

/// A loop that carries nothing.
inline void loop(Builder& builder, const Range& range, llvm::function_ref<void(llvm::Value*)> body) {
  loop(builder, range, {}, [&](llvm::Value* index, const Values&) {
    body(index);
    return Values();
  });
}

/// Emits `body(true)` and `body(false)`, and gives the value of the one that `condition` picks.
inline Value choose(Builder& builder, llvm::Value* condition, llvm::function_ref<Value(bool)> body) {
  const auto block = [&](const char* name) {
    return llvm::BasicBlock::Create(builder.getContext(), name, builder.GetInsertBlock()->getParent());
  };
  llvm::BasicBlock* taken = block("then");
  llvm::BasicBlock* other = block("else");
  llvm::BasicBlock* after = block("join");
  builder.CreateCondBr(condition, taken, other);
  Value chosen;
  for (llvm::BasicBlock* arm : {taken, other}) {
    builder.SetInsertPoint(arm);
    const Value value = body(arm == taken);
    for (std::size_t part = 0; part < value.size(); ++part) {
      if (arm == taken) chosen.push_back(Builder(after).CreatePHI(value[part]->getType(), 2));
      llvm::cast<llvm::PHINode>(chosen[part])->addIncoming(value[part], builder.GetInsertBlock());
    }
    builder.CreateBr(after);
  }
  builder.SetInsertPoint(after);
  return chosen;
}

/// The same for several values, which have as many parts as those of `like`.
inline Values choose(Builder& builder, llvm::Value* condition, Values like, llvm::function_ref<Values(bool)> body) {
  const Value parts = choose(builder, condition, [&](bool holds) {
    Value all;
    for (const Value& value : body(holds)) all.insert(all.end(), value.begin(), value.end());
    return all;
  });
  auto next = parts.begin();
  for (Value& value : like) {
    for (llvm::Value*& part : value) part = *next++;
  }
  return like;
}

/// The same with no value.
inline void branch(Builder& builder, llvm::Value* condition, llvm::function_ref<void(bool)> body) {
  choose(builder, condition, [&](bool holds) {
    body(holds);
    return Value();
  });
}

/// Gives what `body` makes of `values` if the condition holds, and else `values`. It seldom holds, so registers are
/// spilled in the body and not around it.
inline Values seldom(Builder& builder, llvm::Value* condition, Values values, llvm::function_ref<Values(Values)> body) {
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* taken = llvm::BasicBlock::Create(builder.getContext(), "seldom", before->getParent());
  llvm::BasicBlock* after = llvm::BasicBlock::Create(builder.getContext(), "onward", before->getParent());
  builder.CreateCondBr(condition, taken, after, llvm::MDBuilder(builder.getContext()).createBranchWeights(1, 1 << 20));
  builder.SetInsertPoint(taken);
  const Values changed = body(values);
  llvm::BasicBlock* last = builder.GetInsertBlock();
  if (last->getTerminator() == nullptr) builder.CreateBr(after);
  builder.SetInsertPoint(after);
  for (std::size_t value = 0; value < values.size(); ++value) {
    for (std::size_t part = 0; part < values[value].size(); ++part) {
      llvm::PHINode* phi = builder.CreatePHI(values[value][part]->getType(), 2);
      phi->addIncoming(std::exchange(values[value][part], phi), before);
      phi->addIncoming(changed[value][part], last);
    }
  }
  return values;
}

/// The same with no values. The body may return from the function.
inline void seldom(Builder& builder, llvm::Value* condition, llvm::function_ref<void()> body) {
  seldom(builder, condition, {}, [&](Values none) {
    body();
    return none;
  });
}

/// Stack space. Only that which the entry block reserves is reserved once, however often the code runs.
inline llvm::Value* reserve(Builder& builder, llvm::Type* type, std::size_t count) {
  llvm::BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return Builder(&entry, entry.begin()).CreateAlloca(llvm::ArrayType::get(type, count));
}

}  // namespace ricci::cpu
