// Where precompiled plans lie: in folders, or in the program itself.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ricci::runtime {

struct Store {
  std::filesystem::path folder{};                           ///< Empty if the plans are embedded.
  std::map<std::string_view, std::string_view> embedded{};  ///< Whole entries, by their keys.
  std::string identity{};                                   ///< No other store has it.

  /// For messages.
  std::string name() const { return folder.empty() ? "the program" : folder.string(); }

  /// A damaged entry is a miss.
  std::optional<std::string> payload(std::string_view key) const;

  std::vector<std::string> keys() const;

  /// Changes when entries come or go.
  std::filesystem::file_time_type last_change() const;
};

/// The folder of the options, if there is one, then those of each `ShippedPlans`, and then those of $RICCI_PRECOMPILED.
std::vector<std::shared_ptr<const Store>> precompiled_stores(std::string_view option = {});

}  // namespace ricci::runtime
