#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <future>
#include <ranges>
#include <regex>

#include "ricci/error.hpp"
#include "tests/codegen/cpu/harness.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/skip.hpp"

namespace ricci::cpu::testing {
namespace {

std::vector<float> uniform_floats(std::size_t count) {
  Random random(count);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>()(random); });
  return values;
}

/// Whether the assembly multiplies whole vectors of f32, on x86-64 or AArch64.
bool multiplies_vectors(const std::string& assembly) {
  const auto has = [&](const char* text) { return assembly.find(text) != std::string::npos; };
  return has("fmadd231ps") || has("fmadd213ps") || has("mulps") || has("fmla\tv");
}

TEST_CASE("a product multiplies whole vectors, whatever its strides", "[cpu]") {
  const auto check = [](const ir::Kernel& kernel) {
    const codegen::Routine routine = Compiled(kernel).routine;
    INFO(routine.source);
    CHECK(routine.source.find("fmuladd.v1f32") == std::string::npos);
    CHECK(multiplies_vectors(load_module().assembly(routine.source)));
  };
  check(matrix_product(DType::f32, {256, 256, 256}, {256, 0, 1}, {0, 1, 256}));
  check(matrix_product(DType::f32, {256, 256, 256}, {1, 0, 256}, {0, 256, 1}));
  check(matrix_product(DType::f32, {256, 256, 256}, {256, 0, 1}, {0, 256, 1}));
  check(matrix_product(DType::f32, {1, 1, 4096}, {0, 0, 1}, {0, 0, -1}));
}

TEST_CASE("a large product keeps its tile in the registers of each instruction set", "[cpu]") {
  struct Chip {
    const char* options;
    std::int64_t vector_bytes;
    std::int64_t vector_registers;
    const char* multiply_add;
    const char* stack;
  };
  const Chip chip = GENERATE(Chip{"-mtriple=x86_64 -mcpu=haswell", 32, 16, R"(vfmadd\d+p[sd]\s.*%ymm)", "%rsp"},
                             Chip{"-mtriple=x86_64 -mcpu=skylake-avx512", 64, 32, R"(vfmadd\d+p[sd]\s.*%zmm)", "%rsp"},
                             Chip{"-mtriple=aarch64", 16, 32, R"(fmla\sv\d+\.(4s|2d))", "[sp"});
  const DType type = GENERATE(DType::f32, DType::f64);
  CAPTURE(chip.options, type);
  Settings settings = host_settings();
  if (!std::filesystem::exists(RICCI_LLC)) test::skip("LLVM's llc is not installed");
  settings.target = {.vector_bytes = chip.vector_bytes, .vector_registers = chip.vector_registers};
  const ir::Kernel kernel = matrix_product(type, {1920, 1920, 1920}, {1920, 0, 1}, {0, 1, 1920});
  const test::TemporaryFolder folder;
  test::write_file(folder.path() / "kernel.ll", load_module().generate(kernel, settings).routines.at(0).source);
  const std::string command = fmt::format("'{}' {} '{}/kernel.ll'", RICCI_LLC, chip.options, folder.path().string());
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor,cert-env33-c)

  // The block with the most multiply-adds is the innermost loop.
  const std::string assembly = test::read_file(folder.path() / "kernel.s");
  const std::regex multiply_add(chip.multiply_add);
  std::pair<std::int64_t, std::string> loop;
  for (const auto part : std::views::split(assembly, std::string_view("\n.LBB"))) {
    std::string block(part.begin(), part.end());
    block.resize(std::min(block.size(), block.find("%bb.")));
    const auto count = std::distance(std::sregex_iterator(block.begin(), block.end(), multiply_add), {});
    if (count > loop.first) loop = {count, block};
  }
  INFO(loop.second);
  CHECK(loop.first >= chip.vector_registers / 2);
  CHECK(loop.second.find(chip.stack) == std::string::npos);
}

TEST_CASE("a long f32 sum is more accurate than a loop of fused multiply-adds", "[cpu]") {
  constexpr std::int64_t terms = 1'000'003;
  const std::int64_t stride = GENERATE(1, 3);
  std::vector<float> values = uniform_floats(terms * stride);
  double exact = 0;
  float plain = 0;
  for (std::int64_t term = 0; term < terms; ++term) {
    exact += static_cast<double>(values[term]) * values[term * stride];
    plain = std::fma(values[term], values[term * stride], plain);
  }
  float sum = 0;
  Compiled(matrix_product(DType::f32, {1, 1, terms}, {0, 0, 1}, {0, 0, stride}))
      .run({values.data(), values.data(), &sum});
  CHECK(std::abs(sum - exact) < std::abs(plain - exact));
  CHECK(std::abs(sum - exact) < 1e-6 * exact);
}

TEST_CASE("the CPU reaches elements more than 2^31 apart", "[cpu]") {
  constexpr std::int64_t stride = (std::int64_t{1} << 31) + 5;
  constexpr std::size_t bytes = 2 * stride + 1;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  auto* sparse = static_cast<std::uint8_t*>(memory);
  for (std::uint8_t index = 0; index < 3; ++index) sparse[index * stride] = index + 1;

  ir::Kernel kernel = kernel_over({3});
  add_store(kernel, {{1}}, add_load(kernel, DType::u8, {{-stride}, 2 * stride}));
  Bytes output(3);
  Compiled(kernel).run({memory, output.data()});
  munmap(memory, bytes);
  CHECK(output == Bytes{3, 2, 1});
}

TEST_CASE("the number of threads does not change a result", "[cpu]") {
  const Shape extents = GENERATE(Shape{203, 171, 301}, Shape{3, 5, 200'003});
  const ir::Kernel kernel = matrix_product(DType::f32, extents, {extents[2], 0, 1}, {0, 1, extents[1]});
  Settings settings = host_settings();
  settings.target.cores = 8;
  REQUIRE(Compiled(kernel, settings).routine.geometry.blocks > 7);

  std::vector<float> values = uniform_floats(std::max(extents[0], extents[1]) * extents[2]);
  const auto product = [&](int threads) {
    std::vector<float> result(extents[0] * extents[1]);
    Compiled(kernel, settings).run({values.data(), values.data(), result.data()}, threads);
    return result;
  };
  // These also compile, link and free code at the same time.
  std::vector<std::future<std::vector<float>>> results;
  for (const int threads : {1, 2, 3, 7}) results.push_back(std::async(std::launch::async, product, threads));
  const std::vector<float> expected = results[0].get();
  CHECK(std::ranges::min(expected) > 0);
  for (auto& result : std::span(results).subspan(1)) CHECK((result.get() == expected));
}

TEST_CASE("a guarded load touches no memory where its condition is false", "[cpu]") {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const DType type = GENERATE(DType::u8, DType::f32, DType::c64);
  const std::int64_t stride = GENERATE(1, -1);
  const auto count = static_cast<std::int64_t>(page / size_of(type));
  auto* memory = static_cast<unsigned char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(memory + page, page, PROT_READ | PROT_WRITE) == 0);
  std::fill_n(memory + page, page, 7);

  // The one page that can be read, with three elements of padding on each side.
  ir::Kernel kernel = kernel_over({count + 6});
  add_load(kernel, type, {{stride}, stride > 0 ? -3 : count + 2});
  const ir::Scalar inside =
      ir::call(ir::Function::less,
               {ir::cast({DType::i64, ir::Position{{{{0, 1}}, -3}}}, DType::u64), ir::constant(count, DType::u64)});
  add_store(kernel, {{1}}, {type, ir::GuardedLoad{0, {inside, ir::constant(0, DType::i64)}}});
  Bytes output(page + 6 * size_of(type), 1);
  Compiled(kernel).run({memory + page, output.data()});
  munmap(memory, 3 * page);

  Bytes expected(output.size(), 0);
  std::fill_n(expected.data() + 3 * size_of(type), page, 7);
  CHECK(output == expected);
}

// If the reductions ran again for each element, this would take hours.
TEST_CASE("a row's reductions run once, and one task has the whole row", "[cpu]") {
  constexpr std::int64_t rows = 3;
  constexpr std::int64_t length = 2'000'003;
  const Strides strides = GENERATE_COPY(Strides{length, 1}, Strides{1, rows});
  ir::Kernel kernel = kernel_over({rows, length});
  const ir::Scalar element = add_load(kernel, DType::i32, {strides});
  const ir::Scalar below =
      ir::call(ir::Function::subtract, {element, add_reduction(kernel, {1}, ir::Function::max, element)});
  add_store(kernel, {strides},
            ir::call(ir::Function::add, {below, add_reduction(kernel, {1}, ir::Function::add, below)}));
  const Compiled compiled(kernel);
  CHECK(compiled.routine.geometry.blocks <= rows);

  std::vector<std::int32_t> input(rows * length, 1);
  std::vector<std::int32_t> output(input.size());
  input[2 * strides[0] + 5 * strides[1]] = 3;
  compiled.run({input.data(), output.data()});
  CHECK(output.front() == 0);
  CHECK(output.back() == -2 * length);
}

TEST_CASE("small work is one task", "[cpu]") {
  const Compiled compiled(matrix_product(DType::f32, {16, 16, 16}, {16, 0, 1}, {0, 1, 16}));
  CHECK(compiled.routine.geometry.blocks == 1);
}

TEST_CASE("an object that cannot be linked is an error", "[cpu]") {
  const Compiled compiled(matrix_product(DType::f32, {2, 2, 2}, {2, 0, 1}, {0, 1, 2}));
  const Module& backend = load_module();
  CHECK_THROWS_AS(backend.compile("no IR"), Error);
  CHECK_THROWS_AS(load_kernels().load("no object", compiled.routine.name), Error);
  CHECK_THROWS_AS(load_kernels().load(backend.compile(compiled.routine.source), "absent"), Error);
}

}  // namespace
}  // namespace ricci::cpu::testing
