// The input is a manifest. Each entry that is accepted must be written back as one that means the same.
#include "runtime/manifest/manifest.hpp"

#include "compiler/support/fail.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace ricci::fuzz {
namespace {

void check_round_trip(const runtime::Problem& problem) {
  optimise(problem);
  std::string key;
  try {
    const runtime::ManifestEntry entry = runtime::read_manifest('[' + manifest_entry(problem) + ']').at(0);
    with_problem(entry, problem.target, [&](const runtime::Problem& again) { key = stored_key(again); });
  } catch (const Error& error) {
    fail(ErrorKind::internal, "an entry that Ricci wrote is refused: {}", error.what());
  }
  ensure(key == stored_key(problem), "an entry is read back as the same problem");
}

void read(std::string_view text) {
  for (const runtime::ManifestEntry& entry : runtime::read_manifest(text)) {
    with_problem(entry, options.target, check_round_trip);
  }
}

}  // namespace
}  // namespace ricci::fuzz

RICCI_FUZZ_TARGET(ricci::fuzz::read)
