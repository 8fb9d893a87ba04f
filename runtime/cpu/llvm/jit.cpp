#include "runtime/cpu/llvm/jit.hpp"

#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>

#include <bit>
#include <cstdint>
#include <iterator>

#include "codegen/cpu/emit/polling.hpp"
#include "runtime/cpu/llvm/expected.hpp"
#include "runtime/cpu/llvm/libmvec.hpp"
#include "runtime/cpu/llvm/library.hpp"

namespace ricci::cpu {
namespace {

class Resolver final : public llvm::LegacyJITSymbolResolver {
 public:
  explicit Resolver(const std::map<std::string, void*>& symbols) : symbols_(symbols) {}

  llvm::JITSymbol findSymbolInLogicalDylib(const std::string&) override { return nullptr; }

  llvm::JITSymbol findSymbol(const std::string& name) override {
    const auto found = symbols_.find(name);
    if (found == symbols_.end()) return nullptr;
    return {llvm::pointerToJITTargetAddress(found->second), llvm::JITSymbolFlags::Exported};
  }

 private:
  const std::map<std::string, void*>& symbols_;
};

/// Lays an object's sections end to end. Kernels have no variables and throw nothing, so all can be sealed as code.
class Sections final : public llvm::RuntimeDyld::MemoryManager {
 public:
  explicit Sections(CodePages::Pages pages) : next_(pages.data()), room_(pages.size()) {}

  /// Enough for any object: each relocation may need a stub and an entry in the table of offsets.
  static std::size_t most_bytes(const llvm::object::ObjectFile& file) {
    constexpr std::size_t bytes_for_relocation = 32;
    constexpr std::size_t padding = 64;
    std::size_t bytes = padding;
    for (const llvm::object::SectionRef& section : file.sections()) {
      bytes += section.getSize() + section.getAlignment().value() + padding;
      bytes += bytes_for_relocation * std::distance(section.relocation_begin(), section.relocation_end());
    }
    return bytes;
  }

  std::uint8_t* allocateCodeSection(std::uintptr_t size, unsigned alignment, unsigned, llvm::StringRef) override {
    auto* start = static_cast<std::uint8_t*>(std::align(std::bit_ceil(alignment), size, next_, room_));
    if (start == nullptr) return nullptr;
    next_ = start + size;
    room_ -= size;
    return start;
  }

  std::uint8_t* allocateDataSection(std::uintptr_t size, unsigned alignment, unsigned number, llvm::StringRef name,
                                    bool) override {
    return allocateCodeSection(size, alignment, number, name);
  }

  void registerEHFrames(std::uint8_t*, std::uint64_t, std::size_t) override {}
  void deregisterEHFrames() override {}
  bool finalizeMemory(std::string*) override { return false; }

 private:
  void* next_;
  std::size_t room_;
};

class LinkedCode final : public Code {
 public:
  LinkedCode(CodePages& source, std::size_t bytes) : source_(source), pages_(source.take(bytes)) {}
  ~LinkedCode() override { source_.give_back(pages_); }

  void link(const llvm::object::ObjectFile& file, std::string_view name, Resolver resolver) {
    Sections sections(pages_);
    llvm::RuntimeDyld linker(sections, resolver);
    if (linker.loadObject(file)) linker.resolveRelocations();
    if (linker.hasError()) fail(ErrorKind::device, "cannot link a kernel: {}", linker.getErrorString().str());
    entry_ = reinterpret_cast<Entry*>(linker.getSymbolLocalAddress(name));
    if (entry_ == nullptr) fail(ErrorKind::device, "cannot link a kernel: it has no function {}", name);
    if (!CodePages::seal(pages_)) fail(ErrorKind::device, "this process is not allowed to run code that it makes");
  }

  Entry* entry() const override { return entry_; }

 private:
  CodePages& source_;
  CodePages::Pages pages_;
  Entry* entry_ = nullptr;
};

}  // namespace

Jit::Jit(bool (*is_interrupted)()) : symbols_(library_symbols()) {
  symbols_.merge(libmvec_addresses());
  symbols_[interrupt_symbol] = reinterpret_cast<void*>(is_interrupted);
}

std::unique_ptr<Code> Jit::load(std::string_view object, std::string_view name) {
  const auto buffer = llvm::MemoryBuffer::getMemBufferCopy(object);  // The reader needs it aligned.
  const auto file = check(llvm::object::ObjectFile::createELFObjectFile(*buffer), "load a kernel");
  auto code = std::make_unique<LinkedCode>(pages_, Sections::most_bytes(*file));
  code->link(*file, name, Resolver(symbols_));
  return code;
}

}  // namespace ricci::cpu
