#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace ricci::cli {
namespace {

/// A line that wrapped could not be erased, so it is cut to fit.
void replace_line(std::string_view text) {
  if (isatty(STDERR_FILENO) == 0) return;
  winsize window{};
  const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  std::fputs(fmt::format("\r\x1B[K{:.{}}", text, (has_width ? window.ws_col : 80) - 1).c_str(), stderr);
}

}  // namespace

void show_progress(std::size_t done, std::size_t total, std::string_view activity) {
  constexpr std::size_t width = 30;
  replace_line(fmt::format("[{:{}}] {}/{} {}", std::string(done * width / total, '#'), width, done, total, activity));
}

void hide_progress() { replace_line(""); }

}  // namespace ricci::cli
