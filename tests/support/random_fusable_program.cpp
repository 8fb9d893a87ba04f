#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "compiler/ir/types.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random_program.hpp"
#include "tests/support/random_spec.hpp"

namespace ricci::test {
namespace {

/// The types that a shape makes sense for, besides the real floats.
enum class Also : std::uint8_t { nothing, integers, anything };

/// In `names`, a tensor has a letter for each extent: "X:ij". A capital is that extent with a margin of two, and a
/// digit is itself. A leading `!` marks one that is written. `ids` holds positions below 5. Other words are passed on.
/// `$` is some function of one argument.
struct Pattern {
  std::string_view text;
  std::string_view names;
  Also also = Also::nothing;
  Trait trait = Trait::none;
};

// clang-format off
constexpr auto patterns = std::to_array<Pattern>({
    // Maps.
    {"D[a,b,c] = 2*$(A[c,b,a]) * B[b,a,c] + C[a,b,c]", "A:cba B:bac C:abc !D:abc", Also::anything},
    {"R[i,j,a] = X[i,j,a] - X[j,i,a]", "X:iia", Also::anything, Trait::mirror},
    {"S[i,j] = $(A[i,j]) + B[j,i]; D[i,j] = A[i,j] - alpha * B[j,i]", "A:ij B:ji alpha=3 !S:ij D", Also::anything},
    {"A[i,j] = A[i,j] - pad(A[i,j-1], 0)", "!A:ij", Also::anything},
    {"D[i] = $(A[i]) - pad(A[i-1], 0)", "A:i", Also::anything},
    {"L[x,y] = U[x,y+1] + U[x+2,y+1] + U[x+1,y] + U[x+1,y+2] - 4*U[x+1,y+1]", "U:XY", Also::anything, Trait::stencil},
    {"G[i,j] = u[(i+1) % size(u,0), j] + u[i, (j-1) % size(u,1)] - 2*u[i,j]", "u:ij", Also::anything},
    {"X[t,d] = $(E[ids[t], d]) + P[t,d]", "E:5d ids:t P:td", Also::anything},
    {"Z[a,b] = exp(1i*P[a,b]) * conj(Y[b,a])", "P:ab Y:ba", Also::anything},
    {"Y[i*size(B,0) + k, j] = A[i,j] * $(B[k,j])", "A:ij B:kj", Also::anything},

    // Reductions, alone and as siblings.
    {"R[c,a] = max[b,d](abs(A[a,b,c,d]))", "A:abcd", Also::anything},
    {"s = sum[i,j]($(A[i,j]) * B[j,i])", "A:ij B:ji", Also::anything},
    {"m[j] = mean[i](X[i,j]); v[j] = mean[i](X[i,j]^2) - m[j]^2", "X:ij m v", Also::anything},
    {"l[i] = min[k](X[i,k]); h[i] = max[k](X[i,k]); p[i] = argmax[k](X[i,k])", "X:ik l h p", Also::integers},
    {"p = argmin[k]($(x[k]))", "x:k", Also::integers},
    {"y[i] = logsumexp[k](X[i,k] + b[k])", "X:ik b:k"},
    {"y[i] += alpha * A[i,k] * x[k]", "!y:i alpha=2 A:ik x:k", Also::anything},

    // Rows.
    {"E[i,j] = exp(X[i,j] - max[k](X[i,k])); P[i,j] = E[i,j] / sum[k](E[i,k])", "X:ij !P:ij"},
    {"E[i,j] = exp(X[i,j] - max[k](X[k,j])); P[i,j] = E[i,j] / sum[k](E[k,j])", "X:ij"},
    {"C[i,j] = X[i,j] - mean[k](X[i,k]); Y[i,j] = C[i,j] * rsqrt(mean[k](C[i,k]^2) + 1e-2) * g[j] + b[j]", "X:ij g:j b:j"},
    {"r[i] = rsqrt(mean[k](abs2(X[i,k])) + 1e-2); X[i,j] = X[i,j] * r[i]", "!X:ij r"},
    {"Y[b,i,j] = X[b,i,j] - logsumexp[k,l](X[b,k,l])", "X:bij"},
    {"Y[i,j] = $(X[i,j]) - max[k](X[i,k])", "X:ij", Also::integers},

    // Products, with prologues and epilogues, and in other semirings.
    {"H[m,n] = $(X[m,k]*W[n,k] + b[n])", "X:mk W:nk b:n !H:mn", Also::anything},
    {"H[m,n] = swish(X[m,k]*W[n,k]) * (X[m,k]*V[n,k])", "X:mk W:nk V:nk"},
    {"D[a,b] = beta * D[a,b] + alpha * conj(A[k,a]) * $(B[k,b])", "!D:ab beta=2 alpha=3 A:ka B:kb", Also::anything},
    {"T[i,a,b] = (V[i,a,b] + 2*W[a,b,c,d]*U[i,c,d]) / (abs(e[i]) + abs(f[a]) + 1)", "V:iab W:abcd U:icd e:i f:a", Also::anything},
    {"S[b,i,j] = select(i >= j, Q[b,i,d]*K[b,j,d], 0)", "Q:bid K:bjd", Also::anything},
    {"P[m,n] = X[m,k]*W[k,n]; H[m,n] = $(P[m,n])", "X:mk W:kn P H", Also::anything},
    {"y[i,l] = A[i,j] * B[j,k] * C[k,l] + D[i,l]", "A:ij B:jk C:kl D:il", Also::anything},
    {"D[i,j] = sum[k](abs(X[i,k] - Y[j,k]))", "X:ik Y:jk", Also::anything, Trait::semiring},
    {"C[i,j] = min[k](A[i,k] + B[k,j])", "A:ik B:kj", Also::integers, Trait::semiring},
    {"C[i,j] = max(C[i,j], max[k](min(A[k,i], $(B[j,k]))))", "!C:ij A:ki B:jk", Also::integers, Trait::semiring},
    {"C[i,j] = any[k](A[i,k] > 2 && B[k,j] > 1)", "A:ik B:kj", Also::integers, Trait::semiring},
    {"O[f,y] = $(I[c, y + r] * W[f,c,r])", "I:cY W:fc3", Also::anything, Trait::stencil},
    {"O[f,y,x] = pad(I[c, 2*y + r - 1, x + s - 1], 0) * W[f,c,r,s]", "I:cyx W:fc32 !O:fyx", Also::anything},

    // Epilogue reductions.
    {"f[i] = sum[j](exp(-sum[d]((X[i,d] - Y[j,d])^2)) * q[j])", "X:i3 Y:j3 q:j"},
    {"c[i] = argmin[j](n[j] - 2*X[i,k]*Y[j,k])", "X:ik Y:jk n:j", Also::integers, Trait::epilogue_reduction},
    {"W[i,a,b] = T[i,a,d]*V[d,b]; E = sum[i,a,b](W[i,a,b]^2 / (abs(e[i]) + abs(f[b]) + 1))", "T:iad V:db e:i f:b", Also::anything, Trait::epilogue_reduction},
    {"y[n] = $(max[m](X[m,k]*W[k,n]))", "X:mk W:kn", Also::integers, Trait::epilogue_reduction},
    {"y[m] = logsumexp[n](0.25 * X[m,k]*W[n,k])", "X:mk W:nk", Also::nothing, Trait::epilogue_reduction},
    {"S[q,t] = 0.25*Q[q,d]*K[t,d]; E[q,t] = exp(S[q,t] - max[u](S[q,u])); O[q,d] = E[q,t]*V[t,d] / sum[u](E[q,u])", "Q:qd K:td V:td"},
});
// clang-format on

DType choose_type(Random& random, Also also) {
  using enum DType;
  std::vector types = {f32, f32, f32, f32, f64, f64, f16, bf16};
  if (also != Also::nothing) types.push_back(random.pick(std::array{i8, i16, i32, i64, u8, u32}));
  if (also == Also::anything) types.push_back(random.pick(std::array{c64, c64, c128}));
  return random.pick(types);
}

std::string with_functions(std::string text, DType type, Random& random) {
  const bool is_real = ir::class_of(type) == ir::TypeClass::floating;
  for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$')) {
    text.replace(at, 1,
                 is_real ? random.pick(std::array{"relu", "gelu", "tanh", "abs", "sigmoid", "sin", "bf16"})
                         : random.pick(std::array{"neg", "abs2", "conj"}));
  }
  return text;
}

/// The extent of each letter that a tensor has.
std::map<char, std::int64_t> choose_extents(const std::vector<std::string>& words, std::int64_t size, Random& random) {
  std::map<char, std::int64_t> extents;
  for (const std::string& word : words) {
    for (const char letter : word.substr(std::min(word.find(':'), word.size()))) {
      if (std::isalpha(letter) != 0) extents[static_cast<char>(std::tolower(letter))] = 0;
    }
  }
  Shape chosen = random_extents(random, extents.size(), size);
  for (auto& [letter, extent] : extents) {
    const auto is_square = [twice = std::string(2, letter)](const std::string& word) {
      return word.find(twice) != std::string::npos;
    };
    extent = std::ranges::any_of(words, is_square) ? std::llround(std::sqrt(chosen.back())) : chosen.back();
    chosen.pop_back();
  }
  for (const auto& [letter, extent] : std::map(extents)) extents[static_cast<char>(std::toupper(letter))] = extent + 2;
  for (char digit = '1'; digit <= '9'; ++digit) extents[digit] = digit - '0';
  return extents;
}

ProgramProblem random_instance(const Pattern& pattern, std::uint64_t seed, std::int64_t size) {
  Random random(seed);
  const DType type = choose_type(random, pattern.also);
  std::vector<std::string> words = split(pattern.names, ' ');
  const std::map<char, std::int64_t> extents = choose_extents(words, size, random);
  const bool is_dense = random.chance(0.6);
  for (std::string& word : words) {
    const std::size_t colon = word.find(':');
    if (colon == std::string::npos) continue;
    const std::size_t start = word.starts_with('!') ? 1 : 0;
    Spec spec{word.starts_with("ids") ? DType::i32 : type};
    for (const char letter : word.substr(colon + 1)) spec.shape.push_back(extents.at(letter));
    if (!is_dense) spec = random_spec(random, spec.dtype, spec.shape, start == 1);
    word =
        fmt::format("{}={}{}", word.substr(start, colon - start), to_string(spec), word.starts_with("ids") ? "<5" : "");
  }
  const Precision precision = random.chance(0.1) ? Precision::tf32 : Precision::full;
  return {with_functions(std::string(pattern.text), type, random), fmt::to_string(fmt::join(words, " ")), seed,
          precision};
}

}  // namespace

ProgramProblem random_fusable_program(std::uint64_t seed, std::int64_t size) {
  return random_instance(patterns[seed % patterns.size()], seed, size);
}

ProgramProblem random_program_with(Trait trait, std::uint64_t seed, std::int64_t size) {
  std::vector<Pattern> suited(patterns.begin(), patterns.end());
  std::erase_if(suited, [&](const Pattern& pattern) { return pattern.trait != trait; });
  return random_instance(suited[seed % suited.size()], seed, size);
}

std::size_t count_fusable_shapes() { return patterns.size(); }

}  // namespace ricci::test
