#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace ricci::cli {
namespace {

constexpr const char* erase_line = "\r\x1B[K";

}  // namespace

Progress::Progress() : is_seen_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (is_seen_) std::fputs(erase_line, stderr);
}

void Progress::show(std::size_t done, std::size_t total, std::string_view activity) const {
  if (!is_seen_) return;
  constexpr std::size_t width = 30;
  const std::string text =
      fmt::format("[{:{}}] {}/{} {}", std::string(done * width / total, '#'), width, done, total, activity);
  // A line that wrapped could not be erased, so it is cut to fit.
  winsize window{};
  const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  std::fputs(fmt::format("{}{:.{}}", erase_line, text, (has_width ? window.ws_col : 80) - 1).c_str(), stderr);
}

}  // namespace ricci::cli
