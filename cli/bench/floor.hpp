// The least time that a device allows a case. docs/performance.md defines it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cli/bench/job.hpp"

namespace ricci::cli {

/// What a device reaches at best: "memory" in GB/s, and "f16", "tf32", "f32" and "f64" in TFLOP/s. Any may be missing.
using Rates = std::map<std::string, double, std::less<>>;

/// The rates that were measured for the device's model, if any, under those of a text such as "memory=3020,f32=137".
Rates rates_of(Device device, std::string_view given);

/// Nothing if it takes a rate that is missing, or a best order that is not known: that of index statements, or of more
/// than 12 operands.
std::optional<double> floor_seconds(const Job& job, const Rates& rates);

}  // namespace ricci::cli
