#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/interface.hpp"
#include "compiler/request/request.hpp"
#include "ricci/binding.hpp"

namespace ricci::runtime {

/// What index statements call a plan's tensors and numbers. An einsum's is empty.
struct Signature {
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};  ///< Those that were bound, and then those that were only asked for.
  std::vector<compiler::ScalarSpec> scalars{};

  bool has_names() const { return !outputs.empty(); }

  /// For messages: "A", or in an einsum "input 0".
  std::string input(std::size_t index) const;
  std::string output(std::size_t index) const;

  /// The words that the scalars before this one take.
  std::size_t first_word(std::size_t scalar) const;

  bool operator==(const Signature&) const = default;
};

/// Gives each bound name its role. Throws for one that is bound twice, and for a result that is not assigned. Unbound
/// and unused names are left to the compiler, which can tell indices from scalars and point at the text.
Signature signature_of(const compiler::Interface& interface, std::span<const Binding> names,
                       std::span<const std::string> results);
Signature signature_of(const compiler::Interface& interface, std::span<const NamedSpec> names,
                       std::span<const std::string> results);

/// "bool", "integer", "real" or "complex".
std::string_view describe_kind(DType kind);

}  // namespace ricci::runtime
