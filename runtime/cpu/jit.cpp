#include "runtime/cpu/jit.hpp"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/MemoryBuffer.h>

#include <string>

#include "runtime/cpu/expected.hpp"
#include "runtime/cpu/libmvec.hpp"
#include "runtime/cpu/library.hpp"
#include "runtime/cpu/tasks.hpp"

namespace ricci::cpu {

/// Each object has a library of its own, so that routines may share a name and are freed one by one.
class Jit::Loaded final : public Function {
 public:
  explicit Loaded(Jit& jit) : jit_(jit) {
    const std::scoped_lock lock(jit_.mutex_);
    library_ = &jit_.orc_->getExecutionSession().createBareJITDylib(std::to_string(jit_.libraries_made_++));
    library_->addToLinkOrder(jit_.orc_->getMainJITDylib());
  }

  ~Loaded() override {
    const std::scoped_lock lock(jit_.mutex_);
    llvm::consumeError(jit_.orc_->getExecutionSession().removeJITDylib(*library_));
  }

  void link(std::string_view object, std::string_view name) {
    const std::scoped_lock lock(jit_.mutex_);
    check(jit_.orc_->addObjectFile(*library_, llvm::MemoryBuffer::getMemBufferCopy(object)), "load a kernel");
    entry_ = check(jit_.orc_->lookup(*library_, name), "link a kernel").toPtr<Entry*>();
  }

  void run(std::span<void* const> arguments, const codegen::Geometry& geometry, int threads) const override {
    run_tasks(entry_, arguments, geometry, threads);
  }

 private:
  Jit& jit_;
  llvm::orc::JITDylib* library_ = nullptr;
  Entry* entry_ = nullptr;
};

// Kernels have no static constructors and throw nothing, so they need no platform support.
Jit::Jit()
    : orc_(check(llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create(),
                 "start LLVM's linker")) {
  llvm::orc::SymbolMap symbols;
  std::map<std::string, void*> addresses = library_symbols();
  addresses.merge(libmvec_addresses());
  for (const auto& [name, address] : addresses) {
    symbols[orc_->mangleAndIntern(name)] = {llvm::orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
  }
  check(orc_->getMainJITDylib().define(llvm::orc::absoluteSymbols(std::move(symbols))), "offer the maths library");
}

Jit::~Jit() = default;

std::unique_ptr<Function> Jit::load(std::string_view object, std::string_view name) {
  auto loaded = std::make_unique<Loaded>(*this);
  loaded->link(object, name);
  return loaded;
}

}  // namespace ricci::cpu
