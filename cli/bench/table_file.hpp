#pragma once

#include <fstream>
#include <string>
#include <string_view>

namespace ricci::cli {

/// A tab-separated file. Each row is written as soon as it is known, so a run that is cut short keeps what it measured.
class TableFile {
 public:
  /// With an empty path, nothing is written.
  TableFile(std::string path, std::string_view header);

  void add(std::string_view row);

 private:
  std::string path_;
  std::ofstream file_;
};

}  // namespace ricci::cli
