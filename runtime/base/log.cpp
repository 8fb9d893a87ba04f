#include "runtime/base/log.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "runtime/base/environment.hpp"

namespace ricci::runtime {
namespace {

/// One call, so that the lines of threads do not mix.
void write(std::string_view prefix, std::string_view message) {
  std::fputs(fmt::format("ricci: {}{}\n", prefix, message).c_str(), stderr);
}

}  // namespace

LogLevel log_level() {
  const std::string_view level = environment("RICCI_LOG");
  if (level.empty()) return LogLevel::off;
  if (level == "2") return LogLevel::plans;
  return is_on("RICCI_LOG", false) ? LogLevel::events : LogLevel::off;
}

void log(std::string_view message) {
  if (log_level() >= LogLevel::events) write("", message);
}

void warn_once(std::atomic_flag& has_warned, std::string_view message) {
  if (!has_warned.test_and_set()) write("warning: ", message);
}

}  // namespace ricci::runtime
