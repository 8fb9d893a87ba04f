// The input is an entry. No mutation would pass the checksum, so the payload is also read as if it had.
#include <algorithm>

#include "runtime/cache/entry.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/recipe/reorder.hpp"
#include "runtime/recipe/serialize.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace ricci::fuzz {
namespace {

void read_payload(std::string_view payload) {
  runtime::unless_damaged(runtime::deserialize_binary, payload);
  std::optional<runtime::Recipe> recipe = runtime::unless_damaged(runtime::deserialize, payload);
  if (!recipe) return;
  runtime::Signature reversed = recipe->signature;
  std::ranges::reverse(reversed.inputs);
  std::ranges::reverse(reversed.scalars);
  recipe = reorder(std::move(*recipe), reversed);

  // A plan for the CPU would load its code, which the checksum and the file's owner vouch for.
  if (!recipe || recipe->target == "cpu") return;
  const Plan plan = make_plan(std::move(*recipe));
  for (const auto format : {ReportFormat::text, ReportFormat::json, ReportFormat::dot}) plan.explain(format);
  for (const Kernel& kernel : plan.kernels()) kernel.code(CodeStage::ir);
}

void read(std::string_view bytes) {
  read_payload(bytes.substr(std::min(bytes.find("{\"aliases\""), bytes.size())));
  read_payload(runtime::decode(bytes).payload);
}

}  // namespace
}  // namespace ricci::fuzz

RICCI_FUZZ_TARGET(ricci::fuzz::read)
