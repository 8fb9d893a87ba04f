// The emulator runs right kernels rightly, and exposes each kind of wrong one.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "runtime/cuda/driver/substitute.hpp"
#include "tests/emulator/launch.hpp"
#include "tests/emulator/module.hpp"
#include "tests/emulator/tensor_core.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/skip.hpp"

namespace ricci::emulator {
namespace {

constexpr int elements = 4096;

struct Outcome {
  std::string fault{};
  std::vector<float> out{};

  bool says(std::string_view text) const { return fault.find(text) != std::string::npos; }

  /// Whether the kernel ran to its end and left `expected(i)` in the first `count` elements.
  template <class Expected>
  bool gives(int count, Expected expected) const {
    for (int i = 0; i < count; ++i) {
      if (out[i] != static_cast<float>(expected(i))) return false;
    }
    return fault.empty();
  }
};

/// Runs statements in each thread `t`. `in` holds 0, 1, 2 and so on, and `flaw` lets one build serve several runs.
Outcome emulate(const std::string& statements, int threads, int flaw = 0, unsigned blocks = 1,
                std::string_view kind = "RICCI_KERNEL") {
  if (cuda::substitute() == nullptr) test::skip("the emulator is not used where there is a GPU");
  const std::string source = fmt::format(R"(#include "ptx.cuh"
using namespace ricci::ptx;
struct Arguments {{ const float* in; float* out; int flaw; }};
{}(1024, 1) kernel(const Arguments arguments) {{
  const auto [in, out, flaw] = arguments;
  const unsigned t = thread_index();
  float* const shared = reinterpret_cast<float*>(shared_memory());
  {}
}})",
                                         kind, statements);
  GlobalMemory memory(2 * elements * sizeof(float));
  const auto allocate = [&] { return static_cast<float*>(memory.allocate(elements * sizeof(float))); };
  struct {
    float* in;
    float* out;
    int flaw;
  } arguments = {allocate(), allocate(), flaw};
  std::iota(arguments.in, arguments.in + elements, 0.0F);
  void* parameter = &arguments;

  Outcome outcome;
  try {
    run({&load_module(build_module(source, "sm_90a").c_str()), blocks, threads, elements * sizeof(float), &parameter},
        memory);
  } catch (const std::exception& error) {
    outcome.fault = error.what();
    UNSCOPED_INFO(outcome.fault);
  }
  outcome.out.assign(arguments.out, arguments.out + elements);
  return outcome;
}

int identity(int i) { return i; }

TEST_CASE("the emulator exposes a missing barrier", "[emulator]") {
  const std::string reverse = R"(
    if (t >= 1000) return;
    shared[t] = in[t];
    if (flaw != 1) sync_block();
    const float value = shared[999 - t];
    if (flaw != 2) sync_block();
    shared[t] = 0;
    out[block_index() * 1000 + t] = value;)";
  const auto reversed = [](int i) { return 999 - i % 1000; };
  CHECK(emulate(reverse, 1024, 0, 4).gives(4000, reversed));
  CHECK_FALSE(emulate(reverse, 1024, 1).gives(1000, reversed));
  CHECK_FALSE(emulate(reverse, 1024, 2).gives(1000, reversed));
}

TEST_CASE("the emulator exposes a missing wait for a copy", "[emulator]") {
  const std::string copy = R"(
    shared[t] = in[t];
    copy_async<4>(shared + t, in + t, true);
    if (flaw != 1) copy_commit();
    copy_async<4>(shared + 64 + t, in - 1, false);
    copy_commit();
    flaw == 2 ? copy_wait<2>() : copy_wait<1>();
    const float value = shared[t];
    if (flaw != 3) copy_wait<0>();
    out[t] = value + shared[64 + t];)";
  CHECK(emulate(copy, 64).gives(64, identity));
  for (const int flaw : {1, 2, 3}) CHECK(std::isnan(emulate(copy, 64, flaw).out[5]));
}

TEST_CASE("the emulator reports stray and misaligned accesses", "[emulator]") {
  const std::string stray = R"(
    struct alignas(16) Quad { float item[4]; };
    static constexpr float table[4] = {0, 1, 2, 3};
    switch (flaw) {
      case 0: out[t] = table[t]; break;
      case 1: out[t] = in[4093 + t]; break;
      case 2: (out - 1)[t] = 0; break;
      case 3: shared[4093 + t] = 0; break;
      case 4: *reinterpret_cast<Quad*>(out) = *reinterpret_cast<const Quad*>(in + 2); break;
      case 5: copy_async<16>(shared, in + 4096, true); break;
      case 6: copy_async<16>(shared + 1, in, true); break;
      case 7: out[t] = table[t + 1]; break;
    })";
  CHECK(emulate(stray, 4).gives(4, identity));
  CHECK(emulate(stray, 4, 1).says("thread 3: a load or store is out of bounds: 4 bytes at byte 16384 of an alloc"));
  CHECK(emulate(stray, 4, 2).says("byte -4 of an allocation"));
  CHECK(emulate(stray, 4, 3).says("byte 16384 of 16384 bytes of shared memory"));
  CHECK(emulate(stray, 4, 4).says("misaligned access at kernel.cpp:"));
  CHECK(emulate(stray, 4, 5).says("copy_async is out of bounds"));
  CHECK(emulate(stray, 4, 6).says("copy_async is misaligned"));
  CHECK(emulate(stray, 4, 7).says("array index out of bounds"));
}

TEST_CASE("the emulator runs warp instructions, and reports lanes that diverge", "[emulator]") {
  const std::string vote = R"(
    if (t == 70) return;
    if (flaw == 1 && t == 3) sync_block();
    if (flaw == 2 && t == 3) shuffle_xor(0U, 1);
    out[t] = any_lane(t == 40);)";
  CHECK(emulate(vote, 96).gives(70, [](int t) { return t / 32 == 1; }));
  CHECK(emulate(vote, 96, 1).says("deadlock: threads 0 to 2 wait in any_lane, threads 3 to 3 wait in sync_block"));
  CHECK(emulate(vote, 96, 2).says("in any_lane and others in shuffle_xor"));
}

TEST_CASE("the emulator catches signed overflow", "[emulator]") {
  CHECK(emulate("out[t] = flaw * (1 << 30);", 1, 2).says("signed overflow"));
}

TEST_CASE("the emulator follows the phases and byte counts of a barrier", "[emulator]") {
  const std::string pipeline = R"(
    Barrier* const full = reinterpret_cast<Barrier*>(shared + 32);
    Barrier* const drained = full + 1;
    if (t == 0) barrier_init(full, 1), barrier_init(drained, 32);
    sync_block();
    for (unsigned step = 0; step < 5; ++step) {
      if (t == 32) {
        barrier_wait(drained, step % 2 ^ 1);
        barrier_arrive_expecting(full, flaw == 1 ? 144 : 128);
        bulk_copy(shared, in + 32 * step, 64, full);
        bulk_copy(shared + 16, in + 32 * step + 16, 64, full);
      } else {
        if (flaw != 2) barrier_wait(full, step % 2);
        if (flaw == 3) barrier_arrive_expecting(drained, 0);
        out[32 * step + t] = shared[t];
        if (flaw != 3) barrier_arrive_expecting(drained, 0);
      }
    })";
  CHECK(emulate(pipeline, 33).gives(160, identity));
  CHECK(emulate(pipeline, 33, 1).says("deadlock: threads 0 to 32 wait in barrier_wait"));
  CHECK_FALSE(emulate(pipeline, 33, 2).gives(160, identity));
  CHECK_FALSE(emulate(pipeline, 33, 3).gives(160, identity));
}

TEST_CASE("the emulator runs pairs of blocks, and their shared copies", "[emulator]") {
  const std::string pipeline = R"(
    Barrier* const full = reinterpret_cast<Barrier*>(shared + 32);
    Barrier* const empty = full + 1;
    const unsigned half = block_index() % 2 * 16;
    if (t == 0) barrier_init(full, 1), barrier_init(empty, 1);
    flaw == 1 ? sync_block() : sync_cluster();
    for (unsigned step = 0; step < 5; ++step) {
      if (t == 0) {
        barrier_arrive_expecting(full, 128);
        barrier_arrive_in_partner(empty);
        if (flaw != 2) barrier_wait(empty, step % 2);
        bulk_copy<2>(shared + half, in + 32 * step + half, 64, full);
      }
      barrier_wait(full, step % 2);
      out[160 * block_index() + 32 * step + t] = shared[t];
      sync_block();
    })";
  const auto run_clusters = [&](int flaw) { return emulate(pipeline, 32, flaw, 4, "RICCI_CLUSTER_KERNEL"); };
  const auto repeated = [](int i) { return i % 160; };
  CHECK(run_clusters(0).gives(640, repeated));
  CHECK(run_clusters(1).says("before barrier_init"));
  CHECK(run_clusters(2).says("two copies to one place"));
}

TEST_CASE("the emulator follows named barriers, and copies that arrive on a barrier", "[emulator]") {
  const std::string pipeline = R"(
    Barrier* const full = reinterpret_cast<Barrier*>(shared + 32);
    if (t == 0) barrier_init(full, 32);
    sync_block();
    for (unsigned step = 0; step < 5; ++step) {
      if (t >= 32) {
        copy_async<4>(shared + t - 32, in + 32 * step + t - 32, true);
        barrier_arrive_after_copies(full);
        if (flaw != 1 || step < 4) named_barrier_wait(1, 64);
      } else {
        barrier_wait(full, step % 2);
        if (flaw == 2) named_barrier_arrive(1, 64);
        out[32 * step + t] = shared[t];
        if (flaw != 2) named_barrier_arrive(1, 64);
      }
    })";
  CHECK(emulate(pipeline, 64).gives(160, identity));
  CHECK(emulate(pipeline, 64, 1).says("a named barrier half open"));
  CHECK_FALSE(emulate(pipeline, 64, 2).gives(160, identity));
}

/// Element `i` of a row-major product of a[m][k] = m - 3 k and b[k][n] = k k - n, which the next tests compute.
int product(int i, int columns, int depth) {
  int sum = 0;
  for (int k = 0; k < depth; ++k) sum += (i / columns - 3 * k) * (k * k - i % columns);
  return sum;
}

TEST_CASE("the emulator lays out the fragments of mma", "[emulator]") {
  const std::string mma = R"(
    const int group = t / 4, k = t % 4;
    const auto left = [](int m, int k) { return (m - 3 * k) * 1.0001f; };
    const float a[4] = {left(group, k), left(group + 8, k), left(group, k + 4), left(group + 8, k + 4)};
    const float b[2] = {float(k * k - group), float((k + 4) * (k + 4) - group)};
    float d[4] = {1, 1, 1, 1};
    mma_tf32(d, a, b);
    for (int i = 0; i < 4; ++i) out[(group + (i < 2 ? 0 : 8)) * 8 + 2 * k + i % 2] = d[i];)";
  CHECK(emulate(mma, 32).gives(128, [](int i) { return 1 + product(i, 8, 8); }));
  CHECK(emulate(mma, 31).says("needs all the lanes"));
}

TEST_CASE("the emulator lays out the fragments of mma in f64 and in f16", "[emulator]") {
  const std::string mma = R"(
    const int group = t / 4, k = t % 4;
    const auto left = [&](int m, int k) -> double { return group + m - 3 * k; };
    const auto right = [&](int k) -> double { return k * k - group; };
    const auto pair = [](float low, float high) -> unsigned { return f32_to_f16(low) | f32_to_f16(high) << 16; };
    const auto lefts = [&](int m, int k) { return pair(left(m, k), left(m, k + 1)); };
    const auto rights = [&](int k) { return pair(right(k), right(k + 1)); };
    double d[4] = {1, 1, 1, 1};
    float f[4] = {};
    if (flaw == 8) mma_f64(d, {left(0, k), left(8, k), left(0, k + 4), left(8, k + 4)}, {right(k), right(k + 4)});
    if (flaw == 4) mma_f64_8x8x4(d[0], d[1], left(0, k), right(k));
    if (flaw == 16) {
      mma_f16(f, {lefts(0, 2 * k), lefts(8, 2 * k), lefts(0, 2 * k + 8), lefts(8, 2 * k + 8)},
              {rights(2 * k), rights(2 * k + 8)});
    }
    for (int i = 0; i < 4; ++i) out[(group + (i < 2 ? 0 : 8)) * 8 + 2 * k + i % 2] = d[i] + f[i];)";
  for (const int depth : {4, 8, 16}) {
    CHECK(emulate(mma, 32, depth).gives(depth == 4 ? 64 : 128, [&](int i) { return 1 + product(i, 8, depth); }));
  }
}

TEST_CASE("the emulator deals out the matrices that a warp loads", "[emulator]") {
  const std::string load = R"(
    unsigned short* const row = reinterpret_cast<unsigned short*>(shared) + 8 * t;
    for (int i = 0; i < 8; ++i) row[i] = 8 * t + i;
    unsigned words[4];
    flaw == 1 ? load_matrices<true>(words, row) : load_matrices<false>(words, flaw == 2 ? row + 4 : row);
    for (int i = 0; i < 8; ++i) out[i / 2 * 64 + 2 * t + i % 2] = words[i / 2] >> i % 2 * 16 & 0xffff;)";
  CHECK(emulate(load, 32).gives(256, [](int i) { return i; }));
  CHECK(emulate(load, 32, 1).gives(256, [](int i) { return i / 64 * 64 + i % 8 * 8 + i % 64 / 8; }));
  CHECK(emulate(load, 32, 2).says("align"));
}

TEST_CASE("the emulator lays out the operands of wgmma, and finishes it late", "[emulator]") {
  const std::string wgmma = R"(
    unsigned* const pairs = reinterpret_cast<unsigned*>(shared);
    for (int i = t; i < 32 * 8; i += 128) {
      const int n = i / 8, k = i % 8 * 2;
      pairs[k / 8 * 512 + n * 4 + k % 8 / 2] = f32_to_bf16_pair(k * k - n, (k + 1) * (k + 1) - n);
    }
    fence_async_proxy();
    sync_block();
    const int row = t / 32 * 16 + t % 32 / 4, column = t % 4 * 2;
    const auto left = [](int m, int k) { return f32_to_bf16_pair(m - 3 * k, m - 3 * (k + 1)); };
    unsigned a[4] = {left(row, column), left(row + 8, column), left(row, column + 8), left(row + 8, column + 8)};
    const unsigned long long b = shared_address(pairs) / 16 | 2048 / 16 << 16 | 128ULL / 16 << 32;
    float d[16];
    if (flaw != 1) wgmma_fence();
    wgmma<Factors::bf16, 32>(d, a, b, false);
    wgmma_commit();
    wgmma<Factors::bf16, 32>(d, a, b, true);
    wgmma_commit();
    if (flaw == 2) a[3] = 0;
    if (flaw == 3) pairs[t] = 0;
    flaw == 4 ? wgmma_wait<1>() : wgmma_wait<0>();
    for (int i = 0; i < 16; ++i) out[(row + i / 2 % 2 * 8) * 32 + column + i / 4 * 8 + i % 2] = d[i];
    wgmma_wait<0>();)";
  CHECK(emulate(wgmma, 128).gives(64 * 32, [](int i) { return 2 * product(i, 32, 16); }));
  CHECK(emulate(wgmma, 128, 1).says("no wgmma_fence"));
  CHECK(emulate(wgmma, 128, 2).says("registers of A changed"));
  CHECK(emulate(wgmma, 128, 3).says("shared memory of B changed"));
  CHECK(std::isnan(emulate(wgmma, 128, 4).out[0]));
}

float tensor_core_sum(float start, const std::vector<std::array<float, 2>>& factors) {
  Matrix<16, 8> a{};
  Matrix<8, 8> b{};
  SumTile sums{};
  sums[3][5] = start;
  for (std::size_t k = 0; k < factors.size(); ++k) {
    a[3][k] = factors[k][0];
    b[k][5] = factors[k][1];
  }
  multiply_add(a, b, sums);
  return sums[3][5];
}

TEST_CASE("emulated tensor cores align, truncate and overflow as the hardware does", "[emulator]") {
  using Factors = std::vector<std::array<float, 2>>;
  CHECK(tensor_core_sum(1, Factors(4, {0x1p-25F, 1})) == 1 + 0x1p-23F);
  CHECK(tensor_core_sum(1, Factors(8, {0x1p-26F, 1})) == 1);
  CHECK(tensor_core_sum(1, Factors(8, {-0x1p-26F, 1})) == 1);
  CHECK(tensor_core_sum(1, Factors(3, {0x1p-25F, 1})) == 1);
  CHECK(tensor_core_sum(-1, Factors(1, {0x1p-25F, 1})) == -1 + 0x1p-24F);
  CHECK(tensor_core_sum(0, {{0x1p127F, 0}, {0x1p-130F, 0x1p-10F}}) == 0x1p-140F);
  CHECK(tensor_core_sum(0, {{0x1.8p-100F, 0x1p-49F}}) == 0x1p-149F);
  CHECK(tensor_core_sum(0, {{0x1p100F, 0x1p100F}, {-0x1p100F, 0x1p100F}}) == 0);
  CHECK(tensor_core_sum(0x1p127F, {{0x1p127F, 1}}) == INFINITY);
  CHECK(tensor_core_sum(1, {{INFINITY, -2}}) == -INFINITY);
  CHECK(std::isnan(tensor_core_sum(1, {{INFINITY, 0}})));
}

}  // namespace
}  // namespace ricci::emulator
