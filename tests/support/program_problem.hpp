#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/program.hpp"
#include "compiler/request/request.hpp"
#include "reference/elements.hpp"
#include "ricci/options.hpp"
#include "ricci/plan.hpp"
#include "ricci/ricci.hpp"

namespace ricci::test {

/// Index statements, and what their names stand for. `names` has these words, with spaces between them:
///
///   A=f32[64,48]:[1,64]@4   a tensor, as `parse_spec` reads it; an output if it is assigned, in place if also read
///   A=f32[64]>0             one whose values are 1 or more
///   ids=i32[9]<5            one whose values are from 0 to 4
///   B=f32[64]&A+16          an output that lies 16 bytes into the input A; `&A` starts where A does
///   alpha=0.5               a number: also 2, 1+2i or true
///   P                       an output that is row-major, in its own type
///
/// With no output named, it is what the last statement assigns.
struct ProgramProblem {
  std::string text{};
  std::string names{};
  std::uint64_t seed = 0;  ///< For the default values.
  Precision precision = Precision::full;
  std::optional<std::size_t> memory_limit{};
};

/// The problem as a C++ initialiser.
std::string to_string(const ProgramProblem& problem);

/// One word of `ProgramProblem::names` that stands for a tensor.
struct NamedTensor {
  std::string name{};
  Spec spec{};
  bool is_input = false;
  bool is_output = false;
  bool keeps_elements = false;  ///< An output that is not read, and of which only a part is assigned.
  bool has_spec = true;         ///< Or else the spec is the front end's.
  bool is_positive = false;
  std::optional<std::int64_t> below{};
  std::optional<std::size_t> lies_in{};  ///< An earlier tensor.
  std::int64_t shift = 0;
};

/// A problem, as the reference interpreter and the public interface take it.
struct ParsedProblem {
  /// The inputs among them, and the outputs, are in the program's order.
  std::vector<NamedTensor> tensors{};
  std::vector<Binding> numbers{};
  std::vector<reference::Wide> words{};
  compiler::Request request{};
  ir::Program program{};
};

/// Throws what the compiler throws for a user's mistake.
ParsedProblem parse(const ProgramProblem& problem);

/// What `compile` needs to know of a problem, beside its text and a device.
struct CompileArguments {
  std::vector<NamedSpec> names{};
  Options options{};
};

CompileArguments compile_arguments(const ProgramProblem& problem);

}  // namespace ricci::test
