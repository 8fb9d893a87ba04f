#include "cli/bench/table_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include "cli/support.hpp"

namespace ricci::cli {

TableFile::TableFile(std::string path, std::string_view header) : path_(std::move(path)) {
  if (!path_.empty()) file_.open(path_);
  add(header);
}

void TableFile::add(std::string_view row) {
  if (!path_.empty() && !(file_ << row << '\n' << std::flush)) {
    refuse("cannot write '{}': {}", path_, std::generic_category().message(errno));
  }
}

}  // namespace ricci::cli
