#pragma once

#include <cstddef>
#include <string_view>

namespace ricci::cli {

/// Draws a bar on standard error, in place of the last one, if that is a terminal.
void show_progress(std::size_t done, std::size_t total, std::string_view activity);

/// Takes the bar away, so that its line can be printed on.
void hide_progress();

}  // namespace ricci::cli
