#include "codegen/cpu/llvm/library.hpp"

#include <llvm/IR/Module.h>

#include "codegen/cpu/llvm/control.hpp"
#include "codegen/cpu/llvm/parts.hpp"
#include "codegen/cpu/symbols.hpp"

namespace ricci::cpu {

Value call_library(Builder& builder, ir::Function function, DType type, std::span<const Value> arguments) {
  Value parts;
  for (const Value& argument : arguments) parts.insert(parts.end(), argument.begin(), argument.end());
  llvm::Type* row_type = parts[0]->getType();

  llvm::Value* rows = reserve(builder, row_type, parts.size());
  const auto row = [&](std::size_t index) { return builder.CreateConstGEP1_64(row_type, rows, index); };

  for (std::size_t index = 0; index < parts.size(); ++index) {
    builder.CreateStore(builder.CreateFreeze(parts[index]), row(index));
  }
  const llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      library_symbol(function, type), builder.getVoidTy(), builder.getPtrTy(), builder.getInt32Ty());
  builder.CreateCall(callee, {rows, builder.getInt32(lanes_of(parts))})->setDoesNotThrow();

  Value result;
  for (std::size_t index = 0; index < part_count(ir::result_type(function, type)); ++index) {
    result.push_back(builder.CreateLoad(row_type, row(index)));
  }
  return result;
}

}  // namespace ricci::cpu
