// The entry point of libricci_cpu.so.
#include "codegen/cpu/generate.hpp"
#include "runtime/cpu/host_compiler.hpp"
#include "runtime/cpu/jit.hpp"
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

  std::string compile(std::string_view source) const override {
    return compiler_.compile(source, llvm::CodeGenFileType::ObjectFile);
  }

  std::string assembly(std::string_view source) const override {
    return compiler_.compile(source, llvm::CodeGenFileType::AssemblyFile);
  }

  std::unique_ptr<Function> load(std::string_view object, std::string_view name) const override {
    return jit_.load(object, name);
  }

 private:
  HostCompiler compiler_;  // First, since it registers the target that the linker needs.
  mutable Jit jit_;
};

}  // namespace
}  // namespace ricci::cpu

const ricci::cpu::Module* ricci_cpu_module() {
  // Never destroyed: plans with static lifetime free their code after this module's statics are gone.
  static const auto* const instance = new ricci::cpu::LlvmModule;
  return instance;
}
