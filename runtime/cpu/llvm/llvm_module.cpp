// The entry point of libricci_cpu.so.

#include "codegen/cpu/generate.hpp"
#include "runtime/cpu/llvm/host_compiler.hpp"

#include "runtime/cpu/module.hpp"

namespace ricci::cpu {
namespace {

class LlvmModule final : public Module {
 public:
  std::string identity() const override { return compiler_.identity(); }
  std::vector<std::string> features() const override { return compiler_.features(); }
  Target target() const override { return compiler_.target(); }

  codegen::Implementation generate(const ir::Kernel& kernel, const Settings& settings) const override {
    return cpu::generate(kernel, settings);
  }

  std::string compile(std::string_view source, const std::string& processor) const override {
    return compiler_.compile(source, llvm::CodeGenFileType::ObjectFile, processor);
  }

  std::string assembly(std::string_view source, const std::string& processor) const override {
    return compiler_.compile(source, llvm::CodeGenFileType::AssemblyFile, processor);
  }

 private:
  HostCompiler compiler_;
};

}  // namespace
}  // namespace ricci::cpu

const ricci::cpu::Module* ricci_cpu_module() {
  // Never destroyed: the user's static objects may compile after this module's are gone.
  static const auto* const instance = new ricci::cpu::LlvmModule;
  return instance;
}

/// The linker sends here each request of this module's, and of the LLVM in it, to destroy a static object at exit. All
/// are dropped, since other threads and the user's own static objects may still compile then.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
