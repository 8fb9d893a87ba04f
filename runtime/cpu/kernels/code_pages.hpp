#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

namespace ricci::cpu {

/// Memory for machine code. Linux allows a process some 65,000 mappings, and joins neighbours that have the same
/// rights. So pages come from large regions, and are executable whenever they are not being written, even while free.
class CodePages {
 public:
  using Pages = std::span<std::uint8_t>;

  /// At least that many bytes, which can be written and not run. Throws if there are none.
  Pages take(std::size_t bytes);

  /// Lets them be run and not written. False if the system refuses.
  static bool seal(Pages pages);

  /// Returns their memory to the system, and keeps their addresses for later.
  void give_back(Pages pages);

 private:
  std::mutex mutex_;
  Pages unused_;                                    ///< The rest of the latest region.
  std::map<std::size_t, std::vector<Pages>> free_;  ///< By size, which is a power of two.
};

}  // namespace ricci::cpu
