#pragma once

#include <cstddef>
#include <string_view>

namespace ricci::cli {

/// A bar on standard error, if that is a terminal. It goes with this object, so that its line can be printed on.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::size_t done, std::size_t total, std::string_view activity) const;

 private:
  bool is_seen_;
};

}  // namespace ricci::cli
