// The CPU back end as the runtime sees it. LLVM and OpenMP stay behind this interface, in libricci_cpu.so, so that a
// program which never compiles for the CPU neither loads nor needs them. Everything here is safe to call from any
// thread.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/cpu/target.hpp"
#include "codegen/implementation.hpp"
#include "compiler/ir/kernel.hpp"

namespace ricci::cpu {

/// A routine's machine code, which stays in memory as long as this object lives.
class Function {
 public:
  Function() = default;
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  virtual ~Function() = default;

  /// Runs the routine's `Geometry::blocks` tasks and waits for them. `arguments` holds one pointer for each of the
  /// routine's. Small work is one task, which the calling thread runs. Otherwise at most `threads` share them, or as
  /// many as OpenMP gives if that is 0. Their number never changes a result.
  virtual void run(std::span<void* const> arguments, const codegen::Geometry& geometry, int threads) const = 0;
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

  /// The bytes of an object file for the host.
  virtual std::string compile(std::string_view source) const = 0;

  /// What `compile` makes, in the host's assembly language.
  virtual std::string assembly(std::string_view source) const = 0;

  /// The routine called `name`, from a copy of `object`.
  virtual std::unique_ptr<Function> load(std::string_view object, std::string_view name) const = 0;
};

/// Loads the module on first use, from beside the library or program that holds this function. Throws a device error
/// if it is not there or was not built.
const Module& load_module();

}  // namespace ricci::cpu

/// The module's one exported symbol.
extern "C" [[gnu::visibility("default")]] const ricci::cpu::Module* ricci_cpu_module();
