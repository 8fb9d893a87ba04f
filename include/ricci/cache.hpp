#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace ricci {

/// What the caches have done in this process. Fields are only ever appended.
struct CacheStatistics {
  std::uint64_t memory_hits = 0;       ///< Plans found in memory.
  std::uint64_t disk_hits = 0;         ///< Plans read from disk, precompiled ones too.
  std::uint64_t plans_built = 0;       ///< Plans that went through the optimiser.
  std::uint64_t kernels_compiled = 0;  ///< Calls of NVRTC or LLVM.
};

CacheStatistics cache_statistics();

/// Every field has a default, and fields are only ever appended.
struct PrecompileOptions {
  /// "cpu", "x86-64-v3", "sm_90a" and so on. By default, the target of `Device::best()`.
  std::vector<std::string> targets{};

  /// Told how many plans are done, of how many. The calls come one at a time, but from any thread.
  std::function<void(std::size_t done, std::size_t total)> progress{};
};

/// Compiles each entry of a manifest, which is JSON text, for each target, and adds the plans to a folder. It needs no
/// GPU. If any entry fails, it writes nothing. Returns the number of plans.
std::size_t precompile(std::string_view manifest, const std::filesystem::path& folder,
                       const PrecompileOptions& options = {});

/// While it lives, calls find these precompiled plans with no option or variable set. They come after those of
/// `Options::precompiled`, and before those of $RICCI_PRECOMPILED. `ricci_precompile` in CMake makes one for a program.
class ShippedPlans {
 public:
  /// The bytes of the files of a precompiled folder, which must outlive it.
  static ShippedPlans embedded(const std::vector<std::string_view>& files);

  /// A relative path counts from the folder that the running program lies in.
  static ShippedPlans installed(const std::filesystem::path& folder);

 private:
  explicit ShippedPlans(std::shared_ptr<const void> store) : store_(std::move(store)) {}

  std::shared_ptr<const void> store_;
};

/// Compiles again, from its key, each plan of a precompiled folder that a fault of an earlier Ricci may touch. Returns
/// their number. If one fails, it writes nothing.
std::size_t renew_cache(const std::filesystem::path& folder);

/// The folder of the automatic cache; empty if the environment gives none.
std::filesystem::path cache_folder();

/// The bytes that the automatic cache keeps to.
std::uintmax_t cache_limit();

/// One file of a cache folder. Fields are only ever appended.
struct CacheEntry {
  enum class Kind : std::uint8_t { plan, binary, order };

  std::filesystem::path path{};
  Kind kind = Kind::plan;
  std::uintmax_t bytes = 0;
  std::filesystem::file_time_type last_used{};
};

/// The entries of an automatic or a precompiled folder, the latest used first. A folder that is not there has none.
std::vector<CacheEntry> list_cache(const std::filesystem::path& folder);

/// Reads the whole entry, and says on one line what it holds. Throws a file error if it is damaged.
std::string describe(const CacheEntry& entry);

/// Removes an entry, even a damaged one, and returns whether it did. It leaves a link, and a file that has an entry's
/// name but not its first line.
bool remove_entry(const CacheEntry& entry);

/// Removes the entries that were used least lately until at most `limit` bytes are left, and what killed processes left
/// half written. It touches no other file. Returns the number of entries removed.
std::size_t prune_cache(const std::filesystem::path& folder, std::uintmax_t limit);

}  // namespace ricci
#pragma GCC visibility pop
