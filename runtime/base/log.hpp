// What Ricci tells standard error.
#pragma once

#include <atomic>
#include <string_view>

namespace ricci::runtime {

/// How much $RICCI_LOG asks for. Each level has those before it.
enum class LogLevel { off, events, plans };

LogLevel log_level();

/// Writes whole lines at the level of events.
void log(std::string_view message);

/// For a failure that a call can go on after. A flag lets only its first warning through.
void warn_once(std::atomic_flag& has_warned, std::string_view message);

}  // namespace ricci::runtime
