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

RICCI_CONFORMANCE_TEST("assignments to a part leave the rest", "[statements]") {
  check_programs({{"u[i+1,j+1] = f[i,j]", "u=f32[9,35] f=f32[7,33]"},
                  {"u[0,j] = u[1,j]; u[8,j] = -u[7,j]; u[i,0] = 0", "u=f64[9,35]:[1,9]"},
                  {"u[2*i] = c[i]; u[2*i+1] = (c[i] + c[i+1]) / 2", "u=f32[67] c=f32[34]"},
                  {"A[i,i] += mu", "A=c64[20,20] mu=1+2i"},
                  {"u[i] /= d[i] where 1 <= i < 9", "u=f32[40] d=f32[40]>0"},
                  {"u[i] = u[i-1] + u[i+1] where 1 <= i < 99", "u=f64[100]"},
                  {"u[i+1] = u[i]", "u=i32[300]"},
                  {"u[9-i] = u[i] where i < 7", "u=i64[12]"},
                  {"C[i+2,j] = A[i,k] * B[k,j]", "C=f32[40,24] A=f32[33,50] B=f32[50,24]"},
                  {"t[i] = 2 * x[i]; t[0] = 0; y[i] = t[i] + 1", "x=f32[50] y"},
                  {"v[i+1] = u[i] + u[i+2]", "u=f32[70] v=f32[70]&u"},
                  {"v[i+1] = u[i] + u[i+2]", "u=f32[70] v=f32[70]&u+16"},
                  {"y[i] = x[2*ids[i] + 1] where 2 <= i < 20", "y=f32[30] x=f32[18] ids=i32[30]<9"}},
                 device);
}

RICCI_CONFORMANCE_TEST("the edges and the interior of a stencil agree with the reference", "[statements]") {
  check_programs({{"v[i,j] = u[(i-1)%9,j] + u[i,(j+1)%150] + u[(i+8)%9,(j-70)%150] - u[i,j]", "u=f64[9,150]"},
                  {"v[i,j] = u[(i+1)%70,(j-1)%50] * u[i,j]", "u=c64[70,50]:[1,70]"},
                  {"C[i,j] = c[(i-j)%90] + c[(2*i+j)%90] where i < 90, j < 90", "c=i16[90]"},
                  {"v[i,j] = pad(u[i-1,j], 1) + pad(u[i,j+2], 2) * u[i,j]", "u=f32[7,300]"},
                  {"v[i,j] = pad(u[i+a-1,j+b-1], 0) * w[a,b] where i < 7, j < 300", "u=f32[7,300] w=f32[3,3]"},
                  {"t[i,j] = pad(u[i,j-1], 0) + u[i,j]; v[i,j] = t[i,j] - max[k](t[i,k])", "u=f32[3,500]"}},
                 device);
}

TEST_CASE("stencils in cache tiles agree with the reference", "[conformance][cpu][statements]") {
  check_programs(
      {{"v[i,j] = u[(i-1)%401,j] + u[i,(j+1)%700] + pad(u[i+1,j-1], 3)", "u=f64[401,700]"},
       {"v[i+1,j+1] = u[i,j+1] + u[i+2,j+1] + u[i+1,j] - u[i+1,j+2]", "u=f32[603,901]:[1,603] v=f32[603,901]"},
       {"u[2*i+a+1,2*j+b] += u[0,2*j] * e[i,j] where a < 2, b < 2", "u=f64[501,600] e=f64[250,300]"},
       {"c[i,j] = sum[a,b](u[2*i+a,2*j+b] - u[2*i+a+1,2*j+b+1]) where a < 2, b < 2", "u=f32[801,803]"}},
      cpu_device());
}

RICCI_CONFORMANCE_TEST("rewritten quotients and moduli agree with the reference", "[statements]") {
  check_programs({{"G[n] = mean[k](1 / (z[n] - e[k]))", "z=c128[21] e=f64[70]"},
                  {"y[i] = z[i] / 3 + z[i] / x[i] + abs(z[i])^2", "z=c64[77] x=f32[77]>0"}},
                 device);
}

// The emulator sees a read past the end of a tensor. The subscripts skip the last position of their range.
RICCI_CONFORMANCE_TEST("a table of a factor holds only what is read", "[statements]") {
  check_programs({{"Y[i,o] = x[(2*i + 2*k) % 64] * W[k,o] where i < 90", "x=f32[63] W=f32[24,8]"},
                  {"Y[i,o] = pad(x[3*i + 2*k - 1], 0) * W[k,o] where i < 90", "x=f32[300] W=f32[24,8]"}},
                 device);
}

}  // namespace
}  // namespace ricci::test
