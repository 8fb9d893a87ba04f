#include "codegen/cpu/llvm/library.hpp"

#include <llvm/IR/Module.h>

#include "codegen/cpu/llvm/control.hpp"
#include "codegen/cpu/llvm/parts.hpp"
#include "codegen/cpu/llvm/symbols.hpp"

namespace ricci::cpu {

namespace {

#ifdef __x86_64__
constexpr bool is_x86 = true;
#else
constexpr bool is_x86 = false;
#endif

/// A function that calls another, and saves every register while it does.
llvm::FunctionCallee saving_wrapper(llvm::Module& unit, llvm::FunctionCallee callee) {
  const std::string name = callee.getCallee()->getName().str() + ".saving";
  if (llvm::Function* known = unit.getFunction(name)) return known;
  auto* wrapper = llvm::Function::Create(callee.getFunctionType(), llvm::Function::InternalLinkage, name, unit);
  wrapper->addFnAttr("no_caller_saved_registers");
  wrapper->addFnAttr("target-features", "-vzeroupper");  // Or else LLVM clears half of what it has just restored.
  wrapper->setDoesNotThrow();
  Builder builder(llvm::BasicBlock::Create(unit.getContext(), "entry", wrapper));
  builder.CreateCall(callee, {wrapper->getArg(0), wrapper->getArg(1)});
  builder.CreateRetVoid();
  return wrapper;
}

}  // namespace

Value call_library(Builder& builder, ir::Function function, DType type, std::span<const Value> arguments, Use use) {
  Value parts;
  for (const Value& argument : arguments) parts.insert(parts.end(), argument.begin(), argument.end());
  llvm::Type* row_type = parts[0]->getType();

  llvm::Value* rows = reserve(builder, row_type, parts.size());
  const auto row = [&](std::size_t index) { return builder.CreateConstGEP1_64(row_type, rows, index); };

  for (std::size_t index = 0; index < parts.size(); ++index) {
    builder.CreateStore(builder.CreateFreeze(parts[index]), row(index));
  }
  llvm::Module& unit = *builder.GetInsertBlock()->getModule();
  llvm::FunctionCallee callee = unit.getOrInsertFunction(library_symbol(function, type), builder.getVoidTy(),
                                                         builder.getPtrTy(), builder.getInt32Ty());
  if (use == Use::seldom && is_x86) callee = saving_wrapper(unit, callee);
  builder.CreateCall(callee, {rows, builder.getInt32(lanes_of(parts))})->setDoesNotThrow();

  Value result;
  for (std::size_t index = 0; index < part_count(ir::result_type(function, type)); ++index) {
    result.push_back(builder.CreateLoad(row_type, row(index)));
  }
  return result;
}

}  // namespace ricci::cpu
