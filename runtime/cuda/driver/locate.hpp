#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ricci::cuda {

struct LibraryFile {
  std::filesystem::path path{};
  std::string fingerprint{};  ///< The same for copies of the file, and another for any other build.
};

/// Finds a shared library without loading it: among those that are loaded, on Ricci's own search path (which has
/// $LD_LIBRARY_PATH in it), in the loader's cache, and at last in `fallback`.
std::optional<LibraryFile> locate_library(std::string_view name, const std::filesystem::path& fallback);

}  // namespace ricci::cuda
