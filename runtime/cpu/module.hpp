// The CPU back end as the runtime sees it. LLVM stays behind one interface, in libricci_cpu.so, and OpenMP behind
// another, in libricci_cpu_kernels.so, so that a program loads and needs only what it uses. Everything here is safe to
// call from any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/cpu/nest/target.hpp"
#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

using Entry = void(void* const* arguments, std::int64_t task, void* local);

/// A routine's machine code, which stays in memory as long as this object lives.
class Code {
 public:
  Code() = default;
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  virtual ~Code() = default;

  virtual Entry* entry() const = 0;
};

class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// All that an object depends on apart from its source: the processor, its features and LLVM's version.
  virtual std::string identity() const = 0;

  /// The architecture, and the extensions of it that this processor has, in order. An object may use any of them.
  virtual std::vector<std::string> features() const = 0;

  virtual Target target() const = 0;

  /// Routines whose source is LLVM IR.
  virtual codegen::Implementation generate(const ir::Kernel& kernel, const Settings& settings) const = 0;

  /// The bytes of an object file for the host, or else for a processor of its architecture that LLVM knows by name.
  virtual std::string compile(std::string_view source, const std::string& processor = {}) const = 0;

  /// What `compile` makes, in assembly language.
  virtual std::string assembly(std::string_view source, const std::string& processor = {}) const = 0;
};

/// What runs with no compiler.
struct Kernels {
  /// How many OpenMP would give the calling thread.
  int (*default_threads)();

  /// Calls `work` on each thread of an OpenMP team, which includes the calling one. Inside a parallel region of the
  /// caller's, the rules on nesting may make the team smaller.
  void (*run_team)(int threads, const std::function<void()>& work);

  /// The routine called `name`, from a copy of an object file.
  std::unique_ptr<Code> (*load)(std::string_view object, std::string_view name);

  /// The shape-free kernels, as runtime/recipe/shipped.hpp packs them. Their code is linked in, under their names.
  const void* shipped;
};

// These load their module on first use. They throw a device error if it is not there or was not built.
const Module& load_module();
const Kernels& load_kernels();

Entry* shipped_entry(const std::string& name);

}  // namespace ricci::cpu

// The way into each module. Kernels call the library's `is_interrupted`.
extern "C" [[gnu::visibility("default")]] const ricci::cpu::Module* ricci_cpu_module();
extern "C" [[gnu::visibility("default")]] const ricci::cpu::Kernels* ricci_cpu_kernels(bool (*is_interrupted)());
