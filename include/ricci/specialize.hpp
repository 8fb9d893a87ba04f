#pragma once

#include <cstdint>
#include <string_view>

#pragma GCC visibility push(default)
namespace ricci {

/// When a one-shot call gets kernels that are compiled for its exact shapes. Until then it runs on kernels that take
/// any shape, which are a little slower and may round differently.
enum class Specialize : std::uint8_t {
  automatic,  ///< Once its thread has made it so often that compiling pays; or as $RICCI_SPECIALIZE says, if that is
              ///< set.
  always,
  never,  ///< Unless nothing else can run it.
};

/// "auto", "always" or "never".
std::string_view to_string(Specialize specialize);

/// The setting with this name. Throws for any other text.
Specialize parse_specialize(std::string_view name);

}  // namespace ricci
#pragma GCC visibility pop
