#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ricci::test {

/// A new folder, which is removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A file of the repository, such as "bench/suites/apps.tsv". Where the source tree is gone, the working directory is
/// taken to be a copy of it.
std::filesystem::path project_file(const std::filesystem::path& name);

/// A file of other people's data, such as "cases/bugs.tsv", under $RICCI_SHARED_DIR or else ../shared beside the source
/// tree. Skips the test if it is absent.
std::filesystem::path shared_file(const std::filesystem::path& name);

/// The pieces between separators, empty ones too.
std::vector<std::string> split(std::string_view text, char separator);

/// A row of a table, by column name.
using Row = std::map<std::string, std::string>;

/// Reads tab-separated rows under a header line. Lines that start with '#' are comments.
std::vector<Row> read_table(const std::filesystem::path& path);

}  // namespace ricci::test
