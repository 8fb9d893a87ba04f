#include "codegen/cpu/llvm/record.hpp"

#include <iterator>
#include <set>

namespace ricci::cpu {

llvm::Value* Record::address(std::size_t word) const {
  return builder_.CreateConstGEP1_64(builder_.getInt64Ty(), words_, word);
}

llvm::Value* Record::pointer(std::size_t buffer) const {
  if (kernel_.buffers[buffer].kind == ir::Buffer::Kind::value) return address(buffer);
  return builder_.CreateLoad(builder_.getPtrTy(), address(buffer), "buffer");
}

llvm::Value* Record::parameter(std::size_t number) const {
  const std::set<std::size_t> parameters = parameters_of(kernel_);
  const std::size_t word = kernel_.buffers.size() + std::distance(parameters.begin(), parameters.find(number));
  return builder_.CreateLoad(builder_.getInt64Ty(), address(word), "extent");
}

llvm::Value* Record::task_count() const {
  return builder_.CreateLoad(builder_.getInt64Ty(), address(kernel_.buffers.size() + parameters_of(kernel_).size()),
                             "tasks");
}

llvm::Value* Record::list_of(std::size_t fold) const {
  llvm::Value* lists = address(kernel_.buffers.size() + parameters_of(kernel_).size() + 1);
  return advance(builder_, lists, DType::i64, parameter(fold), 1);
}

llvm::Value* Record::value_of(const ir::Size& size) const {
  llvm::Value* sum = builder_.getInt64(size.is_static() ? size.value : 0);
  for (const ir::Size::Term& term : size.terms) {
    llvm::Value* product = builder_.getInt64(term.factor);
    for (const std::size_t number : term.parameters) product = builder_.CreateMul(product, parameter(number));
    sum = builder_.CreateAdd(sum, product);
  }
  return sum;
}

}  // namespace ricci::cpu
