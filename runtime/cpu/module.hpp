// The CPU back end as the runtime sees it. LLVM and OpenMP stay behind this interface, in libricci_cpu.so, so that a
// program which never compiles for the CPU neither loads nor needs them. Everything here is safe to call from any
// thread.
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

  /// The bytes of an object file for the host.
  virtual std::string compile(std::string_view source) const = 0;

  /// What `compile` makes, in the host's assembly language.
  virtual std::string assembly(std::string_view source) const = 0;

  /// The routine called `name`, from a copy of `object`.
  virtual std::unique_ptr<Code> load(std::string_view object, std::string_view name) const = 0;

  /// How many OpenMP would give the calling thread.
  virtual int default_threads() const = 0;

  /// Calls `work` on each thread of an OpenMP team, which includes the calling one. Inside a parallel region of the
  /// caller's, the rules on nesting may make the team smaller.
  virtual void run_team(int threads, const std::function<void()>& work) const = 0;
};

/// Loads the module on first use, from beside the library or program that holds this function. Throws a device error
/// if it is not there or was not built.
const Module& load_module();

}  // namespace ricci::cpu

/// The module's one exported symbol. It gets the library's `is_interrupted`, for kernels to call.
extern "C" [[gnu::visibility("default")]] const ricci::cpu::Module* ricci_cpu_module(bool (*is_interrupted)());
