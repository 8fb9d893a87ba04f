// Random programs of index statements against the reference. The emulator takes a sample, since it builds each kernel
// with the host compiler. $RICCI_TEST_ROUNDS=N runs N times as many seeds.
#include <cstdlib>
#include <vector>

#include "tests/conformance/conformance.hpp"
#include "tests/support/check.hpp"
#include "tests/support/check_program.hpp"
#include "tests/support/random_program.hpp"

namespace ricci::test {
namespace {

struct Counts {
  std::size_t emulator;
  std::size_t cpu;
  std::size_t gpu;
};

void check_seeds(Device device, ProgramProblem (*generate)(std::uint64_t, std::int64_t), std::uint64_t first_seed,
                 std::int64_t size, Counts counts, ProgramMethod method = {}) {
  const char* rounds = std::getenv("RICCI_TEST_ROUNDS");
  const std::size_t count = is_emulated(device) ? counts.emulator : device == Device::cpu() ? counts.cpu : counts.gpu;
  std::vector<ProgramProblem> problems(count * (rounds == nullptr ? 1 : std::stoul(rounds)));
  for (ProgramProblem& problem : problems) problem = generate(first_seed++, size);
  method.least_decided = 0;  // The tests of the generators hold that share high over all seeds.
  check_programs(problems, device, method);
}

const std::size_t shapes = count_fusable_shapes();

RICCI_CONFORMANCE_TEST("random programs match the reference", "[random][statements]") {
  check_seeds(device, random_program, 1'000'000, 600, {12, 200, 300});
}

RICCI_CONFORMANCE_TEST("random one-shot programs match the reference", "[random][statements]") {
  std::uint64_t seed = 2'000'000;
  for (const Specialize setting : specialize_settings) {
    check_seeds(device, random_program, seed += 1000, 30, {2, 25, 40}, {.one_shot = setting});
  }
}

RICCI_CONFORMANCE_TEST("random fusable programs match the reference", "[random][statements]") {
  check_seeds(device, random_fusable_program, 3'000'000, 4000, {shapes, 2 * shapes, 3 * shapes});
}

RICCI_CONFORMANCE_TEST("random programs of many tiles match the reference", "[random][statements]") {
  check_seeds(device, random_program, 4'000'000, 30'000, {2, 10, 48});
  check_seeds(device, random_fusable_program, 5'000'000, 400'000, {2, 6, 2 * shapes});
}

// The emulator sees a read past the end of a tensor. The subscripts skip the last position of their range.
RICCI_CONFORMANCE_TEST("a table of a factor holds only what is read", "[statements]") {
  check_programs({{"Y[i,o] = x[(2*i + 2*k) % 64] * W[k,o] where i < 90", "x=f32[63] W=f32[24,8]"},
                  {"Y[i,o] = pad(x[3*i + 2*k - 1], 0) * W[k,o] where i < 90", "x=f32[300] W=f32[24,8]"}},
                 device);
}

}  // namespace
}  // namespace ricci::test
