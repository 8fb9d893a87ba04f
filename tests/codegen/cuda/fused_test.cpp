// Each family on the kernels that index statements make.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "tests/codegen/cuda/path.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_filter.hpp"
#include "tests/support/random_program.hpp"
#include "tests/support/skip.hpp"

namespace ricci::test {
namespace {

using cuda::Family;
using Programs = std::vector<ProgramProblem>;

void check_on(const Path& path, const Programs& problems) {
  const std::optional<Device> device = device_for(path);
  if (!device) skip("this device cannot run " + to_string(path));
  INFO(to_string(path));
  check_programs(problems, *device, program_method_for(path));
}

constexpr const char* softmax = "E[i,j] = exp(X[i,j] - max[k](X[i,k])); P[i,j] = E[i,j] / sum[k](E[i,k])";
constexpr const char* normalization =
    "m[i] = mean[k](X[i,k]); C[i,j] = X[i,j] - m[i]; Y[i,j] = C[i,j] * rsqrt(mean[k](C[i,k]^2) + 1e-5) * g[j]";

/// Products in f32 with work before and after them, and with ragged edges.
Programs fused_products() {
  return {{"H[m,n] = relu(X[m,k] * W[n,k] + b[n])", "X=f32[140,36] W=f32[100,36] b=bf16[100] H=f16[140,100]"},
          {"H[m,n] = X[m,k] * W[n,k] + b[n]; G[m,n] = gelu(H[m,n])",
           "X=f32[140,72] W=f32[100,72] b=f32[100] H=bf16[140,100] G=f32[140,100]:[1,140]@4"},
          {"D[n,m] += alpha * A[k,m] * B[k,n]", "A=f32[19,132] B=f32[19,70] D=f32[70,132] alpha=0.75"},
          {"L[i,j] = select(i >= j, A[i,k] * B[k,j], 0)", "A=f32[131,20] B=f32[20,35]"},
          {"C[i,j] = exp(A[i,k]) * cos(B[k,j])", "A=f32[70,44] B=f32[44,36]"},
          {"O[f,y,x] = I[c,y+r,2*x+s] * W[f,c,r,s]", "I=f32[5,14,29] W=f32[48,5,3,3]"}};
}

/// Reductions of a product in f32: along its columns, along all of it, and along parts of its groups.
Programs epilogue_reductions() {
  return {{"c[i] = argmin[j](n[j] - 2 * X[i,k] * Y[j,k])", "X=f32[140,36] Y=f32[164,36] n=f32[164]"},
          {"e = sum[i,j](abs(A[i,k] * B[k,j]) / w[i])", "A=f32[130,52] B=f32[52,135] w=f32[130]>0"},
          {"r[b,a] = max[c](A[b,a,k] * B[b,k,c] + a)", "A=f32[2,41,50] B=f32[2,50,142]"}};
}

}  // namespace

TEST_CASE("the map family takes any kernel", "[cuda][fused]") {
  check_on({Family::map}, {{softmax, "X=f32[300,52]"},
                           {normalization, "X=f64[280,50] g=f32[50] m Y"},
                           {"D[i] = A[i] - pad(A[i-1], 7) + A[(i+5) % size(A,0)]", "A=i32[5000]"},
                           {"X[t,d] = s * E[ids[t],d] + d", "E=f16[9,24] ids=i64[50]<9 s=1+2i"},
                           {"S[i,j] = sin(A[i,j]); A[i,j] = cos(A[i,j])", "A=f32[40,36] S"},
                           {"R[i,j] = sqrt(sum[d]((X[i,d] - Y[j,d])^2))", "X=f32[70,3] Y=f32[48,3]"}});
}

TEST_CASE("the map family shares the loads of a stencil", "[cuda][fused]") {
  const char* stencil = "L[x,y,z] = U[x,y+1,z+1] + U[x+2,y+1,z+1] + U[x+1,y,z] + U[x+1,y+2,z+2] - 4 * U[x+1,y+1,z+1]";
  check_on({Family::map, "tile of 16"}, {{stencil, "U=f32[12,13,33]"}});
  check_on({Family::map, "of 2, a tile"}, {{stencil, "U=f64[7,9,26]"}});
  check_on({Family::map, "tile of 8"}, {{"O[y,x] = max[r,s](I[2*y+r,x+s] + W[r,s])", "I=f32[41,37] W=f32[3,4]"}});
}

TEST_CASE("the box family works out a stencil in its inputs' order", "[cuda][fused]") {
  check_on({Family::box, "in the inputs' order"},
           {{"v[j,i] = u[i,j+1] + u[i+2,j+1] + u[i+1,j] + u[i+1,j+2] - f[i,j] * i where i < 131, j < 68",
             "u=f64[133,70] f=f32[131,68]"},
            {"v[z,y,x] = u[x,y+1,z+1] - u[x+1,y,z+2] + pad(u[x-1,y,z], 0)", "u=bf16[20,9,75]"},
            {"v[n,y,c] = pad(u[n,c,y-2], 1) where y < 49", "u=f16[3,40,45]"}});
}

TEST_CASE("the reduce family sums along rows and down their columns in one pass", "[cuda][fused]") {
  const std::string norm = "Y[i,j] = X[i,j] * rsqrt(mean[k](X[i,k]^2) + 0.1) * g[j] + b[j]; ";
  check_on({Family::reduce, "groups of 128, columns"},
           {{"y[i] = A[i,j] * x[j]; z[j] = max[i](A[i,j] * y[i]) + x[j]", "A=f64[3001,1100] x=f64[1100] y z"}});
  check_on(
      {Family::reduce, "groups of 16, columns"},
      {{norm + "dX, dg, db = grad[X, g, b](Y, dY)", "X=f64[16001,90] g=f64[90] b=f64[90] dY=f64[16001,90] dX dg db"}});
}

TEST_CASE("the reduce family takes any term, several sums, and an epilogue", "[cuda][fused]") {
  const Programs problems = {
      {"f[i] = sum[j](exp(-sum[d]((X[i,d] - Y[j,d])^2)) * q[j])", "X=f32[16,3] Y=f32[4500,3] q=f32[4500]"},
      {"low[j] = min[i](A[i,j]); n[j] = sum[i](A[i,j] > 0) * w[j]", "A=f32[9000,12] w=i16[12] low n"},
      {"y[i] += argmax[k](A[i,k])", "A=i8[8,20000] y=i64[8]"}};
  for (const bool splits : {false, true}) {
    check_on({Family::reduce, "along the sum", splits}, problems);
    check_on({Family::reduce, "across the sum", splits}, problems);
  }
}

TEST_CASE("the reduce family makes passes over rows", "[cuda][sample][fused]") {
  const Programs problems = {{softmax, "X=f32[300,200]"},
                             {softmax, "X=f64[272,77]:[1,272]"},
                             {normalization, "X=bf16[270,264] g=bf16[264] m Y"},
                             {"v[i] = mean[k]((X[i,k] - mean[l](X[i,l]))^2)", "X=f32[266,130]"}};
  for (const char* schedule : {"held in registers", "read again", "across them", "reduction groups of 64"}) {
    check_on({Family::reduce, schedule}, problems);
  }
  check_on({Family::reduce, "reduction groups of 1024"}, {{softmax, "X=f32[2,4100]"}});
}

TEST_CASE("sums over a long row follow its running peak", "[cuda][fused]") {
  const Programs problems = {{softmax, "X=f32[5,1203]"},
                             {softmax, "X=f64[36,700]:[1,36]"},
                             {"L[i] = logsumexp[j](select(j < 300 * i, X[i,j], -inf))", "X=bf16[4,1000] L=f32[4]"},
                             {"D[i,j] = sum[d]((X[i,d] - Y[j,d])^2); W[i,j] = exp2(2 * (min[k](D[i,k]) - D[i,j]));"
                              "f[i] = sum[j](W[i,j] * g[j]) / sum[j](W[i,j])",
                              "X=f32[8,3] Y=f32[900,3] g=f32[900]"}};
  check_on({Family::reduce, "with a running peak"}, problems);
  check_on({Family::reduce, "peak over rows that are read again, vectors of 1 along them, reduction groups of 64"},
           {problems.front()});
}

TEST_CASE("the variance of a long row is summed about its running mean", "[cuda][fused]") {
  const Path path = {Family::reduce, "with a running mean"};
  check_on(path, {{normalization, "X=f32[5,1203] g=f32[1203]"}, {normalization, "X=f64[36,700]:[1,36] g=f64[700]"}});

  // Rows that lie far from zero, hold an infinity, start with an outlier, and whose squares overflow.
  ProgramMethod method = program_method_for(path);
  method.fill = [](const std::string& /*input*/, std::int64_t position) -> reference::Wide {
    const long double wave = std::sin(static_cast<long double>(position));
    const std::array values = {1000 + wave, position % 3000 == 9 ? HUGE_VALL : wave, position % 3000 == 0 ? 1e6L : wave,
                               1e25L * wave};
    return values.at(position / 3000 % values.size());
  };
  method.least_decided = 0.5;
  check_program({"m[i] = mean[k](X[i,k]); v[i] = mean[k]((X[i,k] - m[i])^2)", "X=f32[4,3000]"}, cuda_device(), method);
}

TEST_CASE("a sum of a tensor and its transpose runs in patches", "[cuda][fused]") {
  check_on({Family::reduce, "in patches"}, {{"e[] = sum[i,a,b](G[i,a,b] * (2 - G[i,b,a]))", "G=f64[3,66,66]"},
                                            {"e[i] = max[a,b](A[a,i,b] + B[b,i,a])", "A=f32[70,2,37] B=f32[37,2,70]"}});
}

TEST_CASE("the gemm family pads and gathers its left factor as it loads it", "[cuda][fused]") {
  const std::string padded = "Y[n,x,o] = pad(X[n,2*x+r-1,c], 0) * W[o,r,c] where x < 30";
  check_on({Family::gemm, "with a guard"},
           {{padded, "X=bf16[5,60,24] W=bf16[40,3,24]"},
            {padded, "X=f32[5,59,7] W=f32[40,3,7]"},
            {"D[o,r,c] = pad(X[n,x+r-1,c], 0) * G[n,x,o] where r < 3, x < 30", "X=f16[5,30,24] G=f16[5,30,40]"},
            {"Y[m,n] = X[ids[m],k] * W[n,k]", "X=bf16[50,72] W=bf16[40,72] ids=i64[140]<50"},
            {"Y[m,n] = X[ids[m],k] * W[n,k]", "X=bf16[50,72] W=bf16[40,72] ids=i32[140]<51"}});
}

TEST_CASE("products that share a factor, or are added, share their tiles", "[cuda][fused]") {
  const std::string tile = GENERATE(", tile 128x", ", tile 64x");
  const std::string factors = "X=bf16[140,72] W=bf16[104,72] V=bf16[104,72] ";
  check_on({Family::gemm, "with a sibling" + tile},
           {{"H[m,n] = swish(X[m,k] * W[n,k]) * (X[m,k] * V[n,k])", factors},
            {"A[n,m] = W[n,k] * X[m,k] + b[n]; H[n,m] = A[n,m] * (X[m,k] * V[n,k])", factors + "b=f32[104] A H"}});
  check_on({Family::gemm, "adds 1 more product" + tile},
           {{"Y[m,n] = relu(X[m,k] * W[n,k] + b[n] - 0.3 * T[r,m] * B[r,n])",
             "X=f16[136,72] W=f16[104,72] b=f32[104] T=f16[16,136] B=f16[16,104]"}});
  check_on({Family::gemm, "adds 2 more products" + tile},
           {{"Y[m,n] = X[m,k] * W[n,k] + V[n,k] * Z[m,k] + Z[m,k] * W[n,k]", factors + "Z=bf16[140,72]"}});
}

TEST_CASE("products that TMA cannot load run one by one", "[cuda][fused]") {
  check_on({Family::gemm},
           {{"H[m,n] = (X[m,k] * W[n,k]) * abs(X[m,k] * V[n,k])", "X=bf16[70,51] W=bf16[40,51] V=bf16[40,51]"}});
}

TEST_CASE("the gemm family widens and scales bytes in registers", "[cuda][fused]") {
  check_on({Family::gemm, "widened in registers"},
           {{"Y[m,n] = X[m,k] * W[n,k] * s[n]", "X=bf16[9,272] W=i8[140,272] s=bf16[140]"},
            {"Y[m,n] = X[m,k] * W[n,k]", "X=f16[3,150] W=u8[70,150]:[160,1] Y=f32[3,70]"},
            {"Y[m,n] = X[m,k] * W[n,k]", "X=e5m2[9,144] W=e4m3[70,144] Y=f32[9,70]"},
            {"D[n,g,k] = bf16((W[n,g,k] - z[n,g]) * s[n,g]); Y[m,n] = X[m,g,k] * D[n,g,k]",
             "X=bf16[16,5,32] W=u8[70,5,32] z=bf16[70,5] s=bf16[70,5]"}});
}

TEST_CASE("convolutions and their gradients are right", "[cuda][fused][random]") {
  const Family family = GENERATE(Family::gemm, Family::box);
  Programs problems(emulated() ? 5 : 60);
  for (std::uint64_t seed = 0; seed < problems.size(); ++seed) problems[seed] = random_convolution(seed, 1000);
  check_programs(problems, cuda_device(), program_method_for({family}, Otherwise::take_any));
}

TEST_CASE("the gemm family reads the matrices that a gather picks where they lie", "[cuda][fused]") {
  const Path path = {Family::gemm, "gathers"};
  const std::optional<Device> device = device_for(path);
  if (!device) skip("this device cannot run " + to_string(path));
  const std::string routed = "Y[g,m,n] = X[g,m,k] * W[e[g],n,k]";
  const std::string names = "X=bf16[5,20,72] W=bf16[3,40,72] ";
  check_programs({{routed, names + "e=i64[5]<3"},
                  {"Y[g,m,n] = X[g,m,k] * W[e[g],k,n]", "X=f16[5,20,24] W=f16[3,24,64] e=i32[5]<3"}},
                 *device, program_method_for(path));
  check_program({routed, names + "e=i64[5]<9"}, *device, program_method_for(path));
}

TEST_CASE("factors that are rounded to f16 keep their range", "[cuda][fused]") {
  const Path path = {.family = Family::gemm, .schedule = "on scaled f16", .rounding = reference::Rounding::of_factors};
  const std::optional<Device> device = device_for(path);
  if (!device) skip("this device cannot run " + to_string(path));
  const std::string names = "X=f16[70,80] W=f16[40,80] Y=f32[70,40]";
  check_programs({{"H[m,h] = relu(X[m,h] * 1e-9); Y[m,n] = H[m,h] * W[n,h] * 1e9", names},
                  {"H[m,h] = abs(X[m,h] * 1e7); Y[m,n] = H[m,h] * W[n,h]", names}},
                 *device, program_method_for(path));
}

TEST_CASE("a total of a whole matrix is no column of it", "[cuda][fused]") {
  check_program({"Y[i,j] = sin(X[i,j]); s = prod[i,j](rsqrt(X[i,j]))", "X=c64[34,3] Y s"}, cuda_device(),
                program_method_for({Family::reduce, "columns in"}, Otherwise::take_any));
}

TEST_CASE("the box family transposes with work on the way", "[cuda][fused]") {
  check_on({Family::box}, {{"R[i,j,a,b] = X[i,j,a,b] - X[j,i,b,a] + a", "X=f64[5,5,37,37]"},
                           {"Z[a,b] = exp(1i * P[a,b]) * conj(Y[b,a])", "P=f32[70,92] Y=c64[92,70]"},
                           {"B[i,j] += pad(A[j-1,i], w[i]) * A[j,i]", "A=f32[131,68] w=f32[68] B=f32[68,131]"},
                           {"S[i,j] = A[j,i] + B[i,j]; G[i,j] = A[j,i] > B[i,j]", "A=f32[90,72] B=f16[72,90] S G"}});
}

TEST_CASE("tiles that run beside their mirror images still cover the output", "[cuda][fused]") {
  Programs problems = {{"S[b,i,j] = A[b,i,j] + A[b,j,i]", "A=f32[3,300,300]"}};
  for (const int side : {2, 3, 6, 7}) {
    problems.push_back({"R[i,j,a] = X[i,j,a] - 2 * X[j,i,a]", fmt::format("X=f64[{0},{0},4096]", side)});
  }
  check_on({.family = Family::box, .schedule = "mirrored", .has_slow_memory = true}, problems);
}

TEST_CASE("the box family takes any semiring", "[cuda][sample][fused]") {
  const Programs problems = {{"C[i,j] = min[k](A[i,k] + B[k,j])", "A=f32[30,1031] B=f32[1031,12]"},
                             {"D[i,j] = sum[k](abs(X[i,k] - s * Y[j,k]) + 1)", "X=i32[14,1009] Y=i32[18,1009] s=3"}};
  for (const bool splits : {false, true}) check_on({Family::box, "plain terms", splits}, problems);
}

TEST_CASE("products take prologues and epilogues", "[cuda][fused]") {
  for (const char* engine : {"multiply-adds", "mma.sync"}) check_on({Family::box, engine}, fused_products());
  const Programs long_sum = {
      {"D[m,n] = tanh(A[m,k] * B[k,n] / 50) + D[m,n]", "A=f32[20,3000] B=f32[3000,12] D=f32[20,12]"}};
  check_on({Family::box, "", true}, long_sum);
  check_on({Family::gemm}, fused_products());
  check_on({Family::gemm, "", true}, long_sum);
}

TEST_CASE("products in 16 bits and in c64 take prologues, epilogues and epilogue reductions", "[cuda][fused]") {
  check_on({Family::gemm, "wgmma on bf16"},
           {{"H[m,n] = relu(X[m,k] * W[n,k] + b[n])", "X=bf16[140,72] W=bf16[200,72] b=bf16[200]"},
            {"H[n,m] = abs(X[k,m] * W[n,k])", "X=bf16[72,140] W=bf16[128,72]"},
            {"C[i,j] = bf16(2 * A[i,k]) * B[k,j]", "A=f32[70,44] B=bf16[44,36] C=f32[70,36]"},
            {"e[i] = max[j](A[i,k] * B[k,j] + j)", "A=bf16[131,40] B=bf16[40,300]"}});
  check_on({Family::gemm},
           {{"D[i,j] += alpha * conj(A[k,i]) * B[k,j]", "A=c64[19,132] B=c64[19,70] D=c64[132,70] alpha=1+2i"},
            {"s[j] = sum[i](abs(A[i,k] * B[k,j]))", "A=c64[150,60] B=c64[60,31]"}});
}

TEST_CASE("a product is reduced in its epilogue, without being stored", "[cuda][sample][fused]") {
  for (const char* engine : {"multiply-adds", "mma.sync"}) check_on({Family::box, engine, true}, epilogue_reductions());
  check_on({Family::box, "epilogue reduction"},
           {{"s[a,c] = sum[i,b](min[k](T[a,i,k] + V[k,b,c])^2)", "T=f64[3,40,53] V=f64[53,35,2]"},
            {"s[j] = sum[i](abs(A[i,k] * B[k,j]))", "A=c64[150,60] B=c64[60,31]"}});
  check_on({Family::box, "in f64", true},
           {{"e = sum[i,j]((A[i,k] * B[k,j])^2 / w[j])", "A=f64[130,52] B=f64[52,135] w=f64[135]>0"},
            {"s[j] = sum[i](abs(A[i,k] * conj(B[k,j])))", "A=c128[150,60] B=c128[60,31]"}});
  check_on({Family::gemm, "epilogue reduction"}, epilogue_reductions());
}

TEST_CASE("values that splitting cannot take still reach an epilogue and an epilogue reduction", "[cuda][fused]") {
  for (const Path& path : {Path{Family::gemm}, Path{Family::box, "mma.sync"}}) {
    const std::optional<Device> device = device_for(path);
    if (!device) skip("this device cannot run " + to_string(path));
    ProgramMethod method = program_method_for(path);
    method.fill = [](const std::string& input, std::int64_t position) {
      const auto value = static_cast<long double>(position * 7919 % 1013 - 506);
      return input == "A" && position % 977 == 0 ? value * 0x1p95L : value;
    };
    check_programs({fused_products()[3], epilogue_reductions()[2]}, *device, method);
  }
}

TEST_CASE("quotients that an epilogue sums have the whole range", "[cuda][fused]") {
  constexpr long double infinity = std::numeric_limits<long double>::infinity();
  const std::vector<std::pair<long double, long double>> rows = {{1, 3},
                                                                 {0x1p-1000L, 0x3p-1074L},
                                                                 {0x1p1000L, 0x1.fp1023L},
                                                                 {0x1p-900L, -0x1p-1022L},
                                                                 {1, 0},
                                                                 {1, -infinity},
                                                                 {infinity, 7},
                                                                 {0x1p1000L, 0x1p-30L},
                                                                 {0, 0x1p-1070L}};
  const Path path = {Family::box, "epilogue reduction"};
  const std::optional<Device> device = device_for(path);
  if (!device) skip("this device cannot run " + to_string(path));
  ProgramMethod method = program_method_for(path);
  method.fill = [&](const std::string& input, std::int64_t position) {
    const auto place = static_cast<std::size_t>(position);
    if (input == "B") return static_cast<long double>(1 + position % 5);
    return input == "A" ? rows[place / 16 % rows.size()].first : rows[place % rows.size()].second;
  };
  check_program({"P[i,j] = A[i,k] * B[k,j]; s[i] = sum[j](abs(P[i,j]) / w[i])", "A=f64[72,16] B=f64[16,264] w=f64[72]"},
                *device, method);
}

TEST_CASE("exponentials that a long sum takes have the whole range", "[cuda][fused]") {
  ProgramMethod method = program_method_for({Family::reduce});
  method.fill = [](const std::string& input, std::int64_t position) {
    constexpr std::array shifts = {-HUGE_VALL, -200.0L, -98.0L, -87.0L, 0.0L, 80.0L, 200.0L, HUGE_VALL};
    return input == "s" ? shifts.at(static_cast<std::size_t>(position)) : std::sin(static_cast<long double>(position));
  };
  method.least_decided = 0.5;
  check_program({"y[i] = sum[j](exp(s[i] + x[j]) * abs(x[j+1]))", "s=f32[8] x=f32[301]"}, cuda_device(), method);
}

TEST_CASE("the filler around a tile is never taken for a gather's position", "[cuda][fused]") {
  const auto run_on = [](const Path& path, const ProgramProblem& problem) {
    const std::optional<Device> device = device_for(path);
    if (!device) skip("this device cannot run " + to_string(path));
    ProgramMethod method = program_method_for(path);
    method.fill = [](const std::string&, std::int64_t position) { return static_cast<long double>(1 + position % 2); };
    check_program(problem, *device, method);
  };
  // Zeros would give the position -1.
  const std::string position = "p[i,j] = i32(A[i,k] * B[k,j]) - 1; ";
  const std::string tensors = "A=f32[131,53] B=f32[53,67] T=f32[220]";
  run_on({Family::box}, {"p[i,j] = A[j,i] - 1; Y[i,j] = T[p[i,j]]", "A=i32[131,67] T=f32[2]"});
  for (const Family family : {Family::box, Family::gemm}) {
    run_on({family, "sum in"}, {position + "Y[i,j] = T[p[i,j]]", tensors});
    run_on({family, "epilogue reduction"}, {position + "y[i] = max[j](T[p[i,j]])", tensors});
  }
}

TEST_CASE("every family is right on random programs", "[cuda][fused]") {
  const std::uint64_t count = count_fusable_shapes() * (emulated() ? 1 : 3);
  const std::int64_t size = emulated() ? 20'000 : 100'000;
  std::uint64_t seed = 5000;
  for (const Family family : {Family::reduce, Family::box}) {
    Programs problems;
    while (problems.size() < count) problems.push_back(random_fusable_program(seed++, size));
    std::atomic<int> taken = 0;
    ProgramMethod method = program_method_for({family}, Otherwise::take_any, &taken);
    method.least_decided = 0;  // The tests of the generators hold that share high over all seeds.
    INFO(to_string(Path{family}));
    check_programs(problems, cuda_device(), method);
    CHECK(taken.load() >= std::ssize(problems) / 2);
  }
}

}  // namespace ricci::test
