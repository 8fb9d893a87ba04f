#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "ricci/ricci.hpp"
#include "tests/compiler/lowering.hpp"
#include "tests/support/devices.hpp"

namespace ricci::test {
namespace {

constexpr std::string_view layers = "H[m,n] = relu(X[m,k] * W[n,k]); Y[m,p] = H[m,n] * V[n,p]";

/// The bytes in each element of the one temporary, H.
std::int64_t hidden_bytes(std::string_view text, std::string_view inputs) {
  const compiler::Request request{.input_names = {"X", "W", "V"}};
  const compiler::Lowered lowered = lower(text, inputs, request);
  return lowered.workspace_bytes / (specs(inputs)[0].shape[0] * specs(inputs)[1].shape[0]);
}

TEST_CASE("a temporary is stored in bf16 only on its way to a large product in that type", "[compiler]") {
  constexpr std::string_view large = "bf16[4096,512] bf16[2048,512] bf16[2048,512]";
  CHECK(hidden_bytes(layers, large) == 2);
  CHECK(hidden_bytes(layers, "bf16[256,512] bf16[256,512] bf16[256,256]") == 4);
  CHECK(hidden_bytes(layers, "f16[4096,2048] f16[2048,2048] f16[2048,2048]") == 4);
  CHECK(hidden_bytes(layers, "bf16[4096,512] bf16[2048,512] f32[2048,512]") == 4);
  CHECK(hidden_bytes("H[m,n] = relu(f32(X[m,k]) * W[n,k]); Y[m,p] = H[m,n] * V[n,p]", large) == 4);
  CHECK(hidden_bytes("H[m,n] = relu(X[m,k] * W[n,k]); Y[m,p] = H[m,n] * V[n,p] + H[m,0]", large) == 4);

  constexpr std::string_view square = "bf16[2048,2048] bf16[2048,2048] bf16[2048,2048]";
  CHECK(lower("ij,jk,kl->il", square).workspace_bytes == 2 * 2048 * 2048);
  CHECK(lower("ij,jk,kl->il", square, {.dtype = DType::f32}).workspace_bytes == 4 * 2048 * 2048);
}

TEST_CASE("a rounded temporary gives the right product", "[cuda]") {
  constexpr std::int64_t rows = 1024;
  constexpr std::int64_t inputs = 16;
  constexpr std::int64_t hidden = 512;
  constexpr std::int64_t outputs = 272;
  const Device device = cuda_device();
  // H holds small whole numbers, which rounding keeps.
  const auto value = [](std::int64_t row, std::int64_t column) { return (row * 7 + column * column) % 5 - 2; };
  const auto matrix = [&](std::int64_t height, std::int64_t width) {
    return run("S[i,j] = bf16((i*7 + j*j) % 5 - 2) where i < h, j < w", {{"h", height}, {"w", width}},
               {.device = device});
  };
  const Tensor result = Tensor::empty<float>({rows, outputs}, device);
  run(layers,
      {{"X", matrix(rows, inputs)}, {"W", matrix(hidden, inputs)}, {"V", matrix(hidden, outputs)}, {"Y", result}});

  const std::vector<float> actual = result.to_vector<float>();
  for (const std::int64_t m : {0, 517, 1023}) {
    std::vector<float> expected(outputs);
    for (std::int64_t n = 0; n < hidden; ++n) {
      std::int64_t sum = 0;
      for (std::int64_t k = 0; k < inputs; ++k) sum += value(m, k) * value(n, k);
      for (std::int64_t p = 0; p < outputs; ++p) {
        expected[p] += static_cast<float>(std::max<std::int64_t>(sum, 0) * value(n, p));
      }
    }
    CHECK(std::ranges::equal(expected, std::span(actual).subspan(m * outputs, outputs)));
  }
}

}  // namespace
}  // namespace ricci::test
