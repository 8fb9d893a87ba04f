#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "ricci/cache.hpp"
#include "runtime/base/environment.hpp"
#include "runtime/compile/plans.hpp"
#include "tests/support/files.hpp"

namespace ricci::test {

/// Sets an environment variable for as long as it lives. To Ricci, an empty one is not set.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name), previous_(runtime::environment(name)) {
    setenv(name, value.c_str(), 1);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { setenv(name_, previous_.c_str(), 1); }

 private:
  const char* name_;
  std::string previous_;
};

/// Empty caches, in memory and on disk, for as long as it lives. Unless their options differ, all calls then use them.
class ColdCache {
 public:
  ColdCache() { runtime::forget_plans(); }

  std::filesystem::path path() const { return parent_.path() / "cache"; }

  std::vector<std::filesystem::path> entries(const char* kind) const {
    return {std::filesystem::directory_iterator(path() / "v1" / kind), {}};
  }

 private:
  TemporaryFolder parent_;
  Setting folder_{"RICCI_CACHE_DIR", path()};
  Setting specialize_{"RICCI_SPECIALIZE", "always"};
};

/// Memory hits, disk hits, plans built, and whether anything was compiled.
using Activity = std::array<std::uint64_t, 4>;

template <class Action>
Activity activity_of(const Action& action) {
  const CacheStatistics before = cache_statistics();
  action();
  const CacheStatistics after = cache_statistics();
  return {after.memory_hits - before.memory_hits, after.disk_hits - before.disk_hits,
          after.plans_built - before.plans_built, after.kernels_compiled > before.kernels_compiled ? 1U : 0U};
}

}  // namespace ricci::test
