// The chain family on small problems. A memory limit of 0 makes fusion join their steps.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <vector>

#include "tests/support/catch.hpp"
#include "tests/support/check.hpp"
#include "tests/support/check_program.hpp"
#include "tests/support/choose.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/frugal.hpp"
#include "tests/support/random_contraction.hpp"

namespace ricci::test {
namespace {

/// Runs kernels as chains, for a card with one multiprocessor and this much shared memory, and in only two blocks. So
/// even small tensors get large tiles, and each block has several block tiles.
class Chains {
 public:
  /// `rank` picks among the sizes of block.
  explicit Chains(int shared_bytes, std::size_t rank = 0) : shared_bytes_(shared_bytes), rank_(rank) {}

  int taken() const { return taken_; }
  int stepping() const { return stepping_; }

  void check(const std::vector<Problem>& problems) {
    const auto make_plan = [&](const Problem& problem, const Options& options) {
      return compile(options, problem.expression, problem.inputs);
    };
    check_all(problems, cuda_device(), {.make_plan = make_plan});
  }

  void check(const std::vector<ProgramProblem>& problems) {
    const auto make_plan = [&](const std::string& text, const std::vector<NamedSpec>& names, const Options& options) {
      return compile(options, text, names);
    };
    check_programs(problems, cuda_device(), {.make_plan = make_plan});
  }

 private:
  Plan compile(const Options& options, const auto&... problem) {
    return frugal_plan(options, [&](const Options& own) { return compile_with(chooser(), problem..., own); });
  }

  Chooser chooser() {
    return [this](const ir::Kernel& kernel, const cuda::Settings& settings) {
      cuda::Settings small = settings;
      small.target.multiprocessors = 1;
      small.target.shared_bytes = shared_bytes_;
      const auto choices = cuda::alternatives(kernel, small, cuda::Family::chain, rank_ + 1);
      if (choices.empty()) return cuda::generate(kernel, settings);
      codegen::Implementation choice = choices.back();
      codegen::Routine& routine = choice.routines.front();
      routine.geometry.blocks = std::min<std::int64_t>(routine.geometry.blocks, 2);
      ++taken_;
      if (routine.schedule.find("steps") != std::string::npos) ++stepping_;
      return choice;
    };
  }

  int shared_bytes_;
  std::size_t rank_;
  std::atomic<int> taken_ = 0;
  std::atomic<int> stepping_ = 0;
};

}  // namespace

TEST_CASE("chains of products are right with every size of block", "[cuda][chain]") {
  const std::vector<Problem> problems = {
      problem("eijk,ai,bj,ck->eabc", {"f64[23,4,4,4]", "f64[5,4]", "f64[5,4]", "f64[5,4]"}),
      problem("xre,rij,ej->xei", {"f32[2,2,131]", "f32[2,11,11]", "f32[131,11]"}),
      problem("xab,xbc,xdc,xad->x", {"c64[301,3,3]", "c64[301,3,3]", "c64[301,3,3]", "c64[301,3,3]"}),
      problem("mk,kh,hn->mn", {"f32[150,32]", "f32[32,8]", "f32[8,48]"})};
  for (std::size_t rank = 0; rank < 3; ++rank) {
    Chains chains(40'000, rank);
    chains.check(problems);
    CHECK(chains.taken() == std::ssize(problems));
  }
}

TEST_CASE("a chain takes its last sum in steps", "[cuda][chain]") {
  Chains chains(3000);
  chains.check({problem("ijk,jr,kr->ir", {"f64[9,42,35]", "f64[42,6]", "f64[35,6]"})});
  chains.check({ProgramProblem{"T[i,j,l,r] = relu(A[j,i,l,k] * B[k,r]); Y[i,r] = T[i,j,l,r] * C[l,j,r]",
                               "A=f32[30,5,14,9] B=f32[9,7] C=f32[14,30,7]"}});
  CHECK(chains.stepping() == 2);
}

TEST_CASE("chains take any types and views", "[cuda][chain]") {
  const std::vector<Problem> problems = {
      problem("eij,ai,bj->eab", {"bf16[70,5,7]@2", "f16[6,5]", "f32[9,7]"}, "f16[70,6,9]"),
      problem("eij,ai,bj->eab", {"c128[37,4,4]@8", "f64[3,4]", "c64[6,4]:[1,-6]"}, "c128[37,3,6]:[1,40,-120]@8"),
      problem("eij,ai,bj->eab", {"i8[90,4,8]", "i8[7,4]", "i8[16,8]"}),
      problem("eij,ai,bj->eab", {"bool[90,3,2]", "bool[4,3]", "bool[5,2]"}),
      problem("bii,bij,bjk->bk", {"i64[77,5,5]", "u8[77,5,6]:[-40,1,5]", "i32[77,6,3]"})};
  Chains chains(12'000);
  chains.check(problems);
  CHECK(chains.taken() == std::ssize(problems));
}

TEST_CASE("chains take work before, between and after their sums", "[cuda][sample][chain]") {
  const std::vector<ProgramProblem> problems = {
      {"H[m,h] = relu(X[m,k] * U[h,k] + b[h]); Y[m,n] = tanh(H[m,h] * V[h,n] / 9) + c[n]",
       "X=f32[101,12] U=f32[60,12] b=bf16[60] V=f32[60,10] c=f32[10] Y=f16[101,10]"},
      {"Y[e,a,b] += s * U[e,i,j] * M[a,i] * conj(M[b,j])", "U=c64[67,6,6] M=c64[7,6] Y=c64[67,7,7] s=0.5"},
      {"T[b,i,l] = min[k](A[b,i,k] + s * B[k,l]); D[b,i,j] = min[l](T[b,i,l] + C[b,l,j]) + T0[ids[b]] * j",
       "A=i32[53,5,9] B=i32[9,7] C=i32[53,7,4] T0=i32[6] ids=i64[53]<6 s=3"},
      {"G[m,h] = swish(X[m,k] * U[h,k]) * (X[m,k] * W[h,k]); Y[m,n] = G[m,h] * V[h,n]",
       "X=f64[45,10] U=f64[52,10] W=f64[52,10] V=f64[52,6]"}};
  Chains chains(12'000);
  chains.check(problems);
  CHECK(chains.taken() == std::ssize(problems));
}

TEST_CASE("random chains are right", "[cuda][chain][random]") {
  const char* rounds = std::getenv("RICCI_TEST_ROUNDS");
  const int count = 10 * (rounds == nullptr ? 1 : std::stoi(rounds));
  std::uint64_t seed = 0;
  for (const int shared_bytes : {2500, 9000, 48'000}) {
    std::vector<Problem> problems;
    while (std::ssize(problems) < count) problems.push_back(random_chain(seed++, 1000));
    Chains chains(shared_bytes);
    chains.check(problems);
    // The others do not fit in so little shared memory.
    CHECK(chains.taken() >= count / 2);
  }
}

}  // namespace ricci::test
