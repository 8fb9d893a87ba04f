// What the passes make of index statements. fused_values_test.cpp and the conformance tests check the values.
#include <algorithm>
#include <array>
#include <functional>

#include "compiler/analysis/dag.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/traversal.hpp"
#include "runtime/cpu/host.hpp"
#include "tests/compiler/lowering.hpp"

namespace ricci::test {
namespace {

using compiler::Location;
using compiler::Lowered;
using compiler::Request;
using Kind = ir::Buffer::Kind;

/// `inputs` has words such as "A=f32[2,3]".
Request with_inputs(std::string_view inputs, Request request) {
  for (const std::string& word : split(inputs, ' ')) {
    const std::size_t equals = word.find('=');
    request.input_names.push_back(word.substr(0, equals));
    request.inputs.push_back(parse_spec(word.substr(equals + 1)));
  }
  return request;
}

Lowered on_gpu(std::string_view text, std::string_view inputs, const Request& request = {}) {
  return lower(text, with_inputs(inputs, request));
}

Lowered on_cpu(std::string_view text, std::string_view inputs, const Request& request = {}) {
  return compiler::lower_expression(text, with_inputs(inputs, request), cpu::cost_model());
}

/// The number of reductions in each kernel.
Counts reductions_of(const Lowered& lowered) {
  Counts counts;
  for (const compiler::Step& step : lowered.steps) counts.push_back(step.kernel.reductions.size());
  return counts;
}

/// The stores of a plan's only kernel.
std::string formula_of(const Lowered& lowered) {
  REQUIRE(lowered.steps.size() == 1);
  const std::string text = to_string(lowered.steps.front().kernel);
  return text.substr(0, text.rfind("\nwhere"));
}

/// How each step that does not take every term runs through them, in order.
Lines traversals_of(const Lowered& lowered) {
  Lines kinds;
  for (const compiler::Step& step : lowered.steps) {
    for (const ir::Reduce& reduction : step.kernel.reductions) {
      if (const auto traversal = traversal_of(reduction.body)) kinds.emplace_back(name_of(traversal->kind));
    }
  }
  return kinds;
}

bool is_bare_product(const ir::Reduce& reduction) {
  const ir::Call* product = as_call(reduction.body, ir::Function::multiply);
  return product != nullptr && std::ranges::all_of(product->arguments, [](const ir::Scalar& factor) {
           return std::holds_alternative<ir::Loaded>(without_casts(factor).node);
         });
}

/// `count` statements after "x0 = X", each of which is `next` of the name before it.
std::string iterate(std::string_view indices, int count, const std::function<std::string(std::string)>& next) {
  std::string text = fmt::format("x0[{0}] = X[{0}]", indices);
  for (int k = 0; k < count; ++k) text += fmt::format("; x{}[{}] = {}", k + 1, indices, next(fmt::format("x{}", k)));
  return text;
}

constexpr std::string_view softmax = "E[i,j] = exp(X[i,j] - max[k](X[i,k])); P[i,j] = E[i,j] / sum[k](E[i,k])";
constexpr std::string_view matrices = "A=f32[999,999] B=f32[999,999]";

TEST_CASE("a filter's work is in step with the terms that pass, however it is spelt", "[compiler][fusion]") {
  const auto ways = [](std::string_view condition) {
    const Lowered lowered =
        on_gpu(fmt::format("y[i] = sum[k where {}](x[k]) + 0 * (p[i+1] + d[0]) where i < 9000", condition),
               "x=f32[9000] p=i32[9001] d=i32[9000]");
    double work = 0;
    for (const compiler::Step& step : lowered.steps) work += flops(step.kernel);
    CHECK(work < 9000 * 200);
    return traversals_of(lowered);
  };
  CHECK(ways("k < i && i - k <= 2").empty());
  CHECK(ways("!(abs(k - i) > 3)").empty());
  CHECK(ways("p[i] <= k && k < p[i+1]") == Lines{"segment"});
  CHECK(ways("!(k < p[i] || p[i+1] - k <= 0)") == Lines{"segment"});
  CHECK(ways("d[k] == i") == Lines{"sort", "segment"});
  CHECK(ways("i - d[k] + 1 == 0") == Lines{"sort", "segment"});
  CHECK(ways("k <= i") == Lines{"scan"});
  CHECK(ways("i - k < 0") == Lines{"scan"});
  CHECK(ways("p[k] <= i && i < p[k+1]") == Lines{"scan", "sort", "scan", "sort", "segment"});
}

TEST_CASE("a GPU works out all the gradients of a norm in one kernel", "[compiler][fusion]") {
  const Lowered lowered =
      on_gpu("Y[i,j] = X[i,j] * rsqrt(mean[k](X[i,k]^2)) * g[j]; dX, dg = grad[X, g](Y, dY); reuse[0](m)",
             "X=bf16[9000,2048] g=bf16[2048] dY=bf16[9000,2048] m=f32[9000]", {.output_names = {"dX", "dg"}});
  CHECK(reductions_of(lowered) == Counts{2});
}

TEST_CASE("typical fused work is one kernel with no workspace, on both targets", "[compiler][fusion]") {
  struct Case {
    std::string_view text;
    std::string_view inputs;
    std::size_t reductions;
    std::size_t axes;
    std::size_t loads;
    bool has_bare_product = false;
  };
  const auto cases = std::to_array<Case>({
      {"H[m,n] = gelu(X[m,k]*W[n,k] + b[n])", "X=bf16[8192,1024] W=bf16[4096,1024] b=bf16[4096]", 1, 3, 3, true},
      {softmax, "X=f32[16384,4096]", 2, 2, 1},
      {"C[i,j] = X[i,j] - mean[k](X[i,k]); Y[i,j] = C[i,j] * rsqrt(mean[k](C[i,k]^2) + 1e-5) * g[j] + b[j]",
       "X=bf16[32768,4096] g=bf16[4096] b=bf16[4096]", 2, 2, 3},
      {"D[a,b,c,d] = 2*tanh(A[d,c,b,a]) * B[b,a,d,c] + C[a,b,c,d]",
       "A=f32[88,72,80,96] B=f32[80,96,88,72] C=f32[96,80,72,88]", 0, 4, 3},
      {"R[c,a] = max[b,d](abs(A[a,b,c,d]))", "A=f32[96,160,144,40]", 1, 4, 1},
      {"D[i,j] = sum[k](abs(X[i,k] - Y[j,k]))", "X=f32[4096,128] Y=f32[4096,128]", 1, 3, 2},
      {"C[i,j] = min[k](A[i,k] + B[k,j])", "A=f32[2048,512] B=f32[512,2048]", 1, 3, 2},
      {"f[i] = sum[j](exp(-sum[d]((X[i,d] - Y[j,d])^2)) * q[j])", "X=f32[32768,3] Y=f32[16384,3] q=f32[16384]", 2, 3,
       3},
      {"D[i] = A[i] - pad(A[i-1], 0)", "A=f32[134217728]", 0, 1, 2},
      {"L[x,y,z] = U[x,y+1,z+1] + U[x+2,y+1,z+1] + U[x+1,y,z+1] + U[x+1,y+2,z+1] + U[x+1,y+1,z] + U[x+1,y+1,z+2] - "
       "6*U[x+1,y+1,z+1]",
       "U=f32[512,512,512]", 0, 3, 7},
      {"T[i,j,a,b] = (V[i,j,a,b] + 0.5*W[a,b,c,d]*U[i,j,c,d]) / (e[i] + e[j] + f[a] + f[b])",
       "V=f64[32,32,96,96] W=f64[96,96,96,96] U=f64[32,32,96,96] e=f64[32] f=f64[96]", 1, 5, 7, true},
      {"R[i,j,a,b] = X[i,j,a,b] - X[j,i,a,b] - X[i,j,b,a] + X[j,i,b,a]", "X=f64[40,40,160,160]", 0, 4, 4},
      {"W[i,j,k,a,b,c] = T[i,j,a,d]*V[d,k,b,c]; "
       "E[] = sum[i,j,k,a,b,c](W[i,j,k,a,b,c]^2 / (e[i] + e[j] + e[k] + f[a] + f[b] + f[c]))",
       "T=f64[12,12,48,48] V=f64[48,12,48,48] e=f64[12] f=f64[48]", 2, 7, 8, true},
      {"Z[a,b] = exp(1i*P[a,b]) * conj(Y[b,a])", "P=c64[8192,4096] Y=c64[4096,8192]", 0, 2, 2},
      {"c[i] = argmin[j](n[j] - 2*X[i,k]*Y[j,k])", "X=f32[262144,64] Y=f32[1024,64] n=f32[1024]", 2, 3, 3, true},
      {"s[i] = logsumexp[k](X[i,k])", "X=f32[9999,999]", 2, 2, 1},
      {"s[i] = argmax[k](X[i,k])", "X=f64[9999,999]", 2, 2, 1},
      {"y[i*size(b,0) + j] = a[i] * b[j]", "a=f32[99] b=f32[77]", 0, 2, 2},
  });
  for (const Case& each : cases) {
    for (const auto lower_for : {on_gpu, on_cpu}) {
      CAPTURE(each.text, lower_for == on_gpu);
      const Lowered lowered = lower_for(each.text, each.inputs, {});
      REQUIRE(reductions_of(lowered) == Counts{each.reductions});
      CHECK(lowered.workspace_bytes == 0);
      const ir::Kernel& kernel = lowered.steps.front().kernel;
      CHECK(kernel.axes.size() == each.axes);
      CHECK(kernel.loads.size() == each.loads);
      CHECK(std::ranges::any_of(kernel.reductions, is_bare_product) == each.has_bare_product);
    }
  }
}

TEST_CASE("a step lists what was fused into it, in the user's names", "[compiler][fusion]") {
  CHECK(steps_of(on_gpu("T[i] = exp(x[i]); y[j] = T[j+1] - T[j]", "x=f32[99]")) ==
        Lines{"T[i] = exp(x[i])  # not stored\ny[j] = T[j + 1] - T[j]"});
  CHECK(steps_of(on_gpu("s[i] = A[i,k]*A[i,k]; y[i] = sqrt(s[i])", "A=bf16[99,99]", {.output_names = {"s", "y"}})) ==
        Lines{"s[i] = sum[k](f32(A[i,k]) * f32(A[i,k]))  # not stored\ny[i] = sqrt(s[i])\ns[i] = bf16(s[i])"});
}

TEST_CASE("heavy products that share a factor are one step where a kernel takes both", "[compiler][fusion]") {
  const char* const gated = "H[m,n] = swish(X[m,k]*W[n,k]) * (X[m,k]*V[n,k])";
  const char* const halves = "X=bf16[8192,1024] W=bf16[4096,1024] V=bf16[4096,1024]";
  CHECK(reductions_of(on_gpu(gated, halves)) == Counts{2});
  CHECK(reductions_of(on_cpu(gated, halves)) == Counts{1, 1});
  CHECK(reductions_of(on_gpu(gated, "X=f64[8192,1024] W=f64[4096,1024] V=f64[4096,1024]")) == Counts{1, 1});
}

TEST_CASE("consecutive heavy products stay apart, and each takes the work that follows it", "[compiler][fusion]") {
  for (const auto lower_for : {on_gpu, on_cpu}) {
    const Lowered layers =
        lower_for("Z[i,j] = A[i,k]*B[k,j]; H[i,j] = relu(Z[i,j]); Y[i,j] = H[i,k]*B[k,j]", matrices, {});
    REQUIRE(reductions_of(layers) == Counts{1, 1});
    CHECK(is_bare_product(layers.steps[1].kernel.reductions[0]));

    // The epilogue belongs to the product, and not to the smaller sum.
    const Lowered shifted = lower_for("Y[i,j] = A[i,k]*B[k,j] + sum[k](A[i,k])", matrices, {});
    CHECK(reductions_of(shifted) == Counts{1, 1});
    CHECK(shifted.workspace_bytes == 4 * 999);
  }
}

TEST_CASE("attention in f32 keeps its two products bare", "[compiler][fusion]") {
  const Lowered lowered = on_gpu(
      "S[h,q,t] = 0.125*Q[h,q,d]*K[h,t,d]; E[h,q,t] = exp(S[h,q,t] - max[u](S[h,q,u])); "
      "O[h,q,d] = E[h,q,t]*V[h,t,d] / sum[u](E[h,q,u])",
      "Q=f32[64,2048,64] K=f32[64,2048,64] V=f32[64,2048,64]");
  REQUIRE(reductions_of(lowered) == Counts{1, 2, 1});
  CHECK(is_bare_product(lowered.steps[0].kernel.reductions[0]));
  CHECK(is_bare_product(lowered.steps[2].kernel.reductions[0]));
}

TEST_CASE("a product stores its value and a function of it in one kernel", "[compiler][fusion]") {
  const std::string_view text = "H[m,n] = X[m,k] * W[k,n]; G[m,n] = gelu(H[m,n])";
  const std::string_view inputs = "X=bf16[4096,1024] W=bf16[1024,4096]";
  const Request both{.output_names = {"H", "G"}};
  for (const Lowered& lowered : {on_gpu(text, inputs, both), on_cpu(text, inputs, both)}) {
    REQUIRE(lowered.steps.size() == 1);
    CHECK(lowered.steps.front().kernel.stores.size() == 2);
  }
  CHECK(on_gpu("H[m,n] = X[m,k] * W[k,n]; G[n,m] = gelu(H[m,n])", inputs, both).steps.size() == 2);

  // In f64 a costly function is faster in a kernel of its own.
  const std::string_view doubles = "X=f64[8192,256] W=f64[256,4096]";
  CHECK(on_gpu(text, doubles, both).steps.size() == 2);
  CHECK(on_gpu("H[m,n] = X[m,k] * W[k,n]; G[m,n] = relu(H[m,n])", doubles, both).steps.size() == 1);
}

TEST_CASE("a costly factor goes into a product only where the back end packs it", "[compiler][fusion]") {
  for (const std::string_view text : {"C[i,j] = exp(A[i,k]) * B[k,j]", "C[i,j] = min[k](exp(A[i,k]) + B[k,j])"}) {
    for (const bool packs : {false, true}) {
      compiler::CostModel costs = h100();
      costs.packs_factors = packs;
      CHECK(reductions_of(compiler::lower_expression(text, with_inputs(matrices, {}), costs)) ==
            (packs ? Counts{1} : Counts{0, 1}));
    }
  }
}

TEST_CASE("a costly producer is not worked out again for every reader", "[compiler][fusion]") {
  const std::string_view text = "D[i,j] = asinh(a[i]) * erfc(b[j])";
  CHECK(on_cpu(text, "a=f64[9999] b=f64[9999]").steps.size() == 3);
  CHECK(on_gpu(text, "a=f64[9] b=f64[9]").steps.size() == 1);
}

TEST_CASE("a few long rows are not one kernel", "[compiler][fusion]") {
  const Lowered lowered = on_gpu(softmax, "X=f32[2,99999999]");
  CHECK(reductions_of(lowered) == Counts{1, 1, 0});
  CHECK(lowered.workspace_bytes < 1024);
  CHECK(reductions_of(on_gpu(softmax, "X=f32[2,99]")) == Counts{2});
}

TEST_CASE("statements that touch the same tensor share a kernel", "[compiler][fusion]") {
  CHECK(formula_of(
            on_gpu("a[i] = min[k](X[i,k]); b[r] = max[c](X[r,c])", "X=f32[999,99]", {.output_names = {"a", "b"}})) ==
        "out0[i0] = min[i1](in0[99*i0 + i1])\nout1[i0] = max[i1](in0[99*i0 + i1])");
  const Lowered norm =
      on_gpu("m[i] = mean[k](X[i,k]); v[i] = mean[k]((X[i,k] - m[i])^2); Y[i,j] = (X[i,j] - m[i]) / sqrt(v[i])",
             "X=f32[9999,999]", {.output_names = {"m", "v", "Y"}});
  CHECK(reductions_of(norm) == Counts{2});
  CHECK(norm.workspace_bytes == 0);
  // Sums along different axes have no form in common.
  const char* margins = "r[i] = sum[j](X[i,j]); c[j] = sum[i](X[i,j])";
  CHECK(on_gpu(margins, "X=f32[9999,9999]", {.output_names = {"r", "c"}}).steps.size() == 1);
  CHECK(on_gpu(margins, "X=f32[999,99999]", {.output_names = {"r", "c"}}).steps.size() == 2);
}

TEST_CASE("a padded factor of a heavy product is stored padded, unless its loads can be guarded",
          "[compiler][fusion]") {
  const char* const convolution = "O[n,f,y,x] = pad(I[n,c,y+r-1,x+s-1], 0) * W[f,c,r,s] where y < 56, x < 56";
  const char* const tensors = "I=f32[32,64,56,56] W=f32[64,64,3,3]";
  const Lowered lowered = on_cpu(convolution, tensors);
  REQUIRE(reductions_of(lowered) == Counts{0, 1});
  CHECK(is_bare_product(lowered.steps[1].kernel.reductions[0]));
  CHECK(lowered.workspace_bytes == 4 * 32 * 64 * 58 * 58);
  CHECK(reductions_of(on_gpu(convolution, tensors)) == Counts{1});
  CHECK(on_gpu("O[y] = pad(I[y+r-1], 0) * W[r] where y < 9999999", "I=f32[9999999] W=f32[3]").steps.size() == 1);
}

TEST_CASE("a producer goes into a padded read by guarding its own loads", "[compiler][fusion]") {
  CHECK(formula_of(on_gpu("E[i] = exp(X[i]); D[i] = pad(E[i-1], 0)", "X=f32[99]")) ==
        "out0[i0] = select(i0 - 1 >= 0, exp(load_if(in0[i0 - 1], i0 - 1 >= 0, 0)), 0)");
  CHECK(on_gpu("E[i] = X[1000*i]; D[i] = pad(E[36028797018963968*i], 0) where i < 2", "X=f32[99999]").steps.size() ==
        2);
}

TEST_CASE("products are ordered within and across statements", "[compiler][fusion]") {
  const std::string inputs = fmt::format("{} v=f32[999]", matrices);
  for (const std::string_view text :
       {"y[i] = A[i,j]*B[j,k]*v[k]", "T[i,k] = 2*A[i,j]*B[j,k]; y[i] = T[i,k]*v[k]", "y[i] = A[i,j]*B[j,k]/v[k]"}) {
    CAPTURE(text);
    CHECK(on_gpu(text, inputs).workspace_bytes == 4 * 999);
  }
  // A product that is needed anyway is not taken apart.
  CHECK(on_gpu("T[i,k] = A[i,j]*B[j,k]; y[i] = T[i,k]*v[k]", inputs, {.output_names = {"T", "y"}}).workspace_bytes ==
        0);
}

TEST_CASE("equal work is done once, and unneeded work never", "[compiler][fusion]") {
  CHECK(reductions_of(on_gpu("S[i,j] = A[i,k]*B[k,j] + B[l,i]*A[j,l]", matrices)) == Counts{1, 0});
  CHECK(reductions_of(on_gpu("S[i,j] = A[i,k]*B[k,j] + A[i,k]*B[j,k]", matrices)) == Counts{1, 1});
  CHECK(formula_of(on_gpu("U[i,j] = A[i,k]*B[k,j]; T[i,j] = A[j,i]; S[i,j] = T[j,i]", matrices)) ==
        "out0[i0] = in0[i0]");
}

TEST_CASE("what is known is folded, without changing a bit", "[compiler][fusion]") {
  const auto folded = [](std::string_view value, std::string_view inputs = "x=f32[9]") {
    return formula_of(on_gpu(fmt::format("y[i] = {}", value), inputs)).substr(std::string_view("out0[i0] = ").size());
  };
  CHECK(folded("x[i]^2") == "abs2(in0[i0])");
  CHECK(folded("x[i]^3") == "abs2(in0[i0]) * in0[i0]");
  CHECK(folded("x[i]^2", "x=c64[9]") == "in0[i0] * in0[i0]");
  CHECK(folded("x[i]^-1") == "rcp(in0[i0])");
  CHECK(folded("1*x[i]/4 - 0") == "in0[i0] * 0.25");
  CHECK(folded("x[i]/3") == "in0[i0] / 3");
  CHECK(folded("x[i] + 0") == "in0[i0] + 0");
  CHECK(folded("x[i] + 0", "x=i8[9]") == "in0[i0]");
  CHECK(folded("select(i < 9, x[i], 0)") == "in0[i0]");
  CHECK(folded("select(i < 8, x[i], 0)") == "select(i0 < 8, in0[i0], 0)");
  CHECK(folded("x[i]", "x=bf16[9]") == "in0[i0]");
  CHECK(folded("x[i] + pad(e[i], 1)", "x=f32[9] e=f32[0]").find("in1") == std::string::npos);
}

TEST_CASE("scalars and faults have buffers of their own kinds", "[compiler][fusion]") {
  const Lowered lowered = on_gpu("X[t,d] = b * E[ids[t],d]", "E=f32[9,64] ids=i32[50]", {.scalars = {{"b"}}});
  REQUIRE(lowered.steps.size() == 1);
  const compiler::Step& step = lowered.steps.front();
  const auto kind_at = [&](Location::Region region) {
    return step.kernel.buffers.at(std::ranges::find(step.buffers, region, &Location::region) - step.buffers.begin())
        .kind;
  };
  CHECK(kind_at(Location::Region::scalar) == Kind::value);
  CHECK(kind_at(Location::Region::fault) == Kind::fault);
  CHECK(lowered.checks.faults.size() == 1);
}

TEST_CASE("an output takes its input's place only if each position reads just its own element", "[compiler][fusion]") {
  const auto in_place = [](std::string_view text, bool is_exact = true) {
    const Lowered lowered = on_gpu(text, matrices, {.overlaps = {{0, 0, is_exact}}, .output_names = {"A"}});
    const auto marked = std::ranges::count(lowered.steps.back().kernel.buffers, Kind::in_place, &ir::Buffer::kind);
    CHECK(marked == (lowered.workspace_bytes == 0 ? 2 : 0));
    return lowered.workspace_bytes == 0;
  };
  CHECK(in_place("A[i,j] += B[i,k]*B[k,j]"));
  CHECK(in_place("A[i,j] = exp(A[i,j]) * B[j,i]"));
  CHECK(!in_place("A[i,j] = exp(A[i,j]) * B[j,i]", false));
  CHECK(!in_place("A[i,j] = A[j,i] + B[i,j]"));
  CHECK(!in_place("A[i,j] += A[i,k]*B[k,j]"));
  CHECK(!in_place("A[i,j] = B[i,j] - pad(A[i,j-1], 0)"));

  // The gather is checked beforehand, so the workspace holds only the verdict.
  const Request update{.overlaps = {{0, 0, true}}, .output_names = {"A"}};
  CHECK(on_gpu("p[i,j] = i32(A[i,j]); A[i,j] = B[i,p[i,j]]", matrices, update).workspace_bytes <= 256);
}

TEST_CASE("a memory limit buys fusion with time, or is refused with one that would do", "[compiler][fusion]") {
  const std::string_view text = "D[i,j] = sqrt(a[i]) * X[i,j]";
  const compiler::CostModel slow_arithmetic{
      [](DType, Precision) { return compiler::Rates{.operations_per_second = 1e9}; }};
  Request request = with_inputs("a=f32[999] X=f32[999,999]", {});
  CHECK(compiler::lower_expression(text, request, slow_arithmetic).steps.size() == 2);
  request.memory_limit = 0;
  CHECK(compiler::lower_expression(text, request, slow_arithmetic).steps.size() == 1);

  CHECK(refusal(ErrorKind::memory, "C[i,j] = relu(A[i,k]*B[k,l]) * B[l,j]", with_inputs(matrices, {.memory_limit = 9}))
            .ends_with("a limit of 3996 bytes would do in thin slices, and 3992004 with none"));
}

TEST_CASE("a step is described as statements, with what it does not store", "[compiler][fusion]") {
  CHECK(steps_of(on_gpu("t[i] = pad(x[i-1], 0) + pad(x[p[i+1]], 7); y[i] = t[i] * x[p[i]]", "x=f32[9] p=i32[9]")) ==
        Lines{"t[i] = pad(x[i - 1], 0) + pad(x[p[i + 1]], 7)  # not stored\ny[i] = t[i] * x[p[i]]"});
  const Lowered gather = on_gpu("X[t,d] = E[ids[t], d]", "E=f32[100,8] ids=i16[10]");
  CHECK(bytes_moved(gather.steps.at(0).kernel) == 2 * 10 + 2 * 4 * 10 * 8);
}

TEST_CASE("one long statement is split into kernels that can be launched", "[compiler][fusion]") {
  std::string terms = "0";
  std::string inputs;
  for (int k = 0; k < 600; ++k) {
    terms += fmt::format(" + x{}[i]", k);
    inputs += fmt::format(" x{}=f32[99]", k);
  }
  for (const std::string& text : {"y[i] = " + terms, "y = max[i](" + terms + ")"}) {
    const Lowered lowered = on_gpu(text, std::string_view(inputs).substr(1));
    CHECK(lowered.steps.size() < 8);
    for (const compiler::Step& step : lowered.steps) CHECK(step.kernel.loads.size() <= 256);
  }
}

TEST_CASE("long programs give kernels of bounded size", "[compiler][fusion]") {
  const auto check_sizes = [](const std::string& text, std::string_view inputs) {
    const Lowered lowered = on_gpu(text, inputs);
    CHECK(lowered.steps.size() > 1);
    CHECK(lowered.steps.size() < 20);
    for (const compiler::Step& step : lowered.steps) {
      CHECK(dag_of(step.kernel).nodes.size() <= 1000);
      CHECK(to_string(step.kernel).size() < 10 * 4000);  // Written as trees, of up to 4,000 nodes.
    }
  };
  check_sizes(iterate("i", 60, [](const std::string& x) { return fmt::format("sin({0}[i]) * cos({0}[i])", x); }),
              "X=f32[999]");
  check_sizes(iterate("i,j", 60, [](const std::string& x) { return fmt::format("{0}[i,j] - max[k]({0}[i,k])", x); }),
              "X=f32[999,999]");

  // The product of these extents is past 2^62.
  std::string sums = "y[i] = 0";
  std::string terms;
  for (int extent = 2; extent < 30; ++extent) {
    sums += fmt::format(" + sum[k{0}](x{0}[i,k{0}])", extent);
    terms += fmt::format(" x{0}=f32[9,{0}]", extent);
  }
  check_sizes(sums, std::string_view(terms).substr(1));

  Request siblings;
  std::string text;
  for (int k = 0; k < 600; ++k) {
    siblings.output_names.push_back(fmt::format("y{}", k));
    text += fmt::format("y{0}[i] = X[i] + {0}\n", k);
  }
  for (const compiler::Step& step : on_gpu(text, "X=f32[999]", siblings).steps) CHECK(step.buffers.size() <= 64);
}

}  // namespace
}  // namespace ricci::test
