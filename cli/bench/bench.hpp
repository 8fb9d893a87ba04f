#pragma once

#include <string>

#include "ricci/options.hpp"

namespace ricci::cli {

struct BenchRequest {
  std::string suite;
  std::string dtype;            ///< Empty means each case's own, or else f32.
  std::string filter;           ///< Text that a case's name must hold.
  std::string out;              ///< Empty means that no file is written.
  std::string candidates;       ///< Likewise, for what tuning timed.
  std::string rates;            ///< The device's, for the floor: "memory=3020,f32=137".
  bool compiles_first = false;  ///< All cases compile at once, before any runs, so none has a compile time.
};

/// Checks and times each case on the options' device. Returns whether all were right.
bool bench(const BenchRequest& request, const Options& options);

}  // namespace ricci::cli
