// Writes a record of each case to a folder. `./dev replay` compares the folders of two commits.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <mutex>
#include <stdexcept>

#include "codegen/cuda/generate.hpp"
#include "compiler/support/parallel.hpp"
#include "tests/replay/record.hpp"
#include "tests/support/skip.hpp"

// The generators that this shares with the tests can also report to Catch2, which must therefore be linked.
#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.hpp"

void ricci::test::skip(const std::string& reason) { throw std::runtime_error(reason); }

namespace ricci::replay {
namespace {

void write_records(const std::vector<Case>& cases, const std::filesystem::path& folder) {
  create_directories(folder);
  std::mutex mutex;
  std::set<std::string> families;
  parallel_for(cases.size(), [&](std::size_t index) {
    Record record = make_record(cases[index]);
    std::ofstream file(folder / cases[index].name);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file << cases[index].text << '\n' << record.text << std::flush;
    const std::scoped_lock lock(mutex);
    families.merge(record.families);
  });
  for (const cuda::FamilyRow& family : cuda::families) {
    if (families.contains(std::string(family.name))) continue;
    throw std::runtime_error(fmt::format("the {} family took no case", family.name));
  }
}

}  // namespace
}  // namespace ricci::replay

int main(int argc, char** argv) try {
  CLI::App app("Records the plans and kernels of fixed cases, and compiles nothing.");
  std::filesystem::path suites;
  std::filesystem::path folder;
  app.add_option("suites", suites, "The folder of the benchmark's suites")->required();
  app.add_option("folder", folder, "Where to write")->required();
  CLI11_PARSE(app, argc, argv);
  ricci::replay::write_records(ricci::replay::list_cases(suites), folder);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
