#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "compiler/support/fail.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string name = parent / "ricci-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail(ErrorKind::file, "cannot make a folder in {}", parent.string());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) fail(ErrorKind::file, "cannot read {}", path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) fail(ErrorKind::file, "cannot write {}", path.string());
}

fs::path project_file(const fs::path& name) {
  std::error_code ignored;
  return (fs::exists(RICCI_SOURCE_DIR, ignored) ? RICCI_SOURCE_DIR : fs::current_path()) / name;
}

fs::path shared_file(const fs::path& name) {
  const char* folder = std::getenv("RICCI_SHARED_DIR");
  fs::path path = (folder != nullptr ? folder : project_file("../shared")) / name;
  if (!fs::exists(path)) skip(fmt::format("{} is absent; set RICCI_SHARED_DIR", path.string()));
  return path;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char character : text) {
    if (character == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += character;
    }
  }
  return pieces;
}

std::vector<Row> read_table(const fs::path& path) {
  std::vector<std::string> columns;
  std::vector<Row> rows;
  for (const std::string& line : split(read_file(path), '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::vector<std::string> cells = split(line, '\t');
    if (columns.empty()) {
      columns = cells;
      continue;
    }
    Row& row = rows.emplace_back();
    for (std::size_t i = 0; i < columns.size(); ++i) row[columns[i]] = i < cells.size() ? cells[i] : "";
  }
  return rows;
}

}  // namespace ricci::test
