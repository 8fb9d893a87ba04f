#include "runtime/cpu/llvm/host_compiler.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "codegen/cpu/llvm/libmvec.hpp"
#include "runtime/cpu/host.hpp"
#include "runtime/cpu/libmvec.hpp"
#include "runtime/cpu/llvm/expected.hpp"

namespace ricci::cpu {
namespace {

llvm::orc::JITTargetMachineBuilder detect_host() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto host = check(llvm::orc::JITTargetMachineBuilder::detectHost(), "identify this processor");
  host.setRelocationModel(llvm::Reloc::PIC_);
  host.setCodeModel(llvm::CodeModel::Small);
  return host;
}

bool has_libmvec() {
  return std::ranges::all_of(std::array{16, 32, 64}, [](std::int64_t vector_bytes) {
    return std::ranges::all_of(libmvec_symbols(vector_bytes), find_in_libmvec);
  });
}

Target describe(const llvm::orc::JITTargetMachineBuilder& host) {
  const auto has = [&](const char* feature) { return llvm::is_contained(host.getFeatures().getFeatures(), feature); };
  const bool has_avx512 = has("+avx512f");
  Target target{.vector_bytes = has_avx512     ? 64
                                : has("+avx2") ? 32
                                               : 16,
                .vector_registers = has_avx512 || host.getTargetTriple().isAArch64() ? 32 : 16,
                .cores = online_cores(),
                .has_libmvec = has_libmvec()};
  // On Arm, the C library does not know the caches.
  target.l1_bytes = std::max(target.l1_bytes, sysconf(_SC_LEVEL1_DCACHE_SIZE));
  if (const std::int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) target.l2_bytes = bytes;
  return target;
}

/// The code generator would end the process on IR that is not well formed.
std::unique_ptr<llvm::Module> parse(const std::string& source, llvm::LLVMContext& context) {
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> unit = llvm::parseAssemblyString(source, diagnostic, context);
  if (!unit) diagnostic.print(nullptr, stream, false);
  if (!unit || llvm::verifyModule(*unit, &stream)) {
    fail(ErrorKind::internal, "internal error: LLVM refused a kernel: {}", complaint);
  }
  return unit;
}

}  // namespace

HostCompiler::HostCompiler() : host_(detect_host()), target_(describe(host_)) {}

std::string HostCompiler::identity() const {
  return fmt::format("LLVM {} {} {} {}", LLVM_VERSION_STRING, host_.getTargetTriple().str(), host_.getCPU(),
                     llvm::join(features(), ","));
}

std::vector<std::string> HostCompiler::features() const {
  std::vector<std::string> features = {host_.getTargetTriple().getArchName().str()};
  for (const std::string& feature : host_.getFeatures().getFeatures()) {
    if (feature.starts_with('+')) features.push_back(feature.substr(1));
  }
  if (target_.has_libmvec) features.emplace_back("libmvec");
  llvm::sort(features);
  return features;
}

std::string HostCompiler::compile(std::string_view source, llvm::CodeGenFileType form,
                                  const std::string& processor) const {
  llvm::orc::JITTargetMachineBuilder chosen = host_;
  if (!processor.empty()) chosen.setCPU(processor).setFeatures("");
  const auto machine = check(chosen.createTargetMachine(), "target this processor");
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> unit = parse(std::string(source), context);
  unit->setDataLayout(machine->createDataLayout());
  // A function's own features would take the place of the processor's.
  for (llvm::Function& function : *unit) {
    const llvm::Attribute own = function.getFnAttribute("target-features");
    if (!own.isValid() || machine->getTargetFeatureString().empty()) continue;
    function.addFnAttr("target-features", (machine->getTargetFeatureString() + "," + own.getValueAsString()).str());
  }

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  llvm::legacy::PassManager passes;
  ensure(!machine->addPassesToEmitFile(passes, stream, nullptr, form), "LLVM can write code for this processor");
  passes.run(*unit);
  return std::string(output);
}

}  // namespace ricci::cpu
