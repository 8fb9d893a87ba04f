#include "tests/support/random_constants.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "tests/support/random.hpp"
#include "tests/support/values.hpp"

namespace ricci::test {
namespace {

/// Each tensor is a name and a letter for each axis. Those in capitals are the constants' axes, and a tensor whose name
/// is in lower case holds positions along n.
struct Layer {
  std::string_view text;
  std::vector<std::pair<std::string, std::string>> tensors;
  std::vector<std::string> by{};
};

const std::vector<Layer>& layers() {
  static const std::vector<Layer> all = {
      {"O[n,k,u] = sum[e,p,i,j where dst[e] == n](C[p,i,j,k] * X[src[e],i,u] * Y[e,j] * W[e,p,u]) where n < size(X,0)",
       {{"C", "PIJK"}, {"X", "nIu"}, {"Y", "eJ"}, {"W", "ePu"}, {"src", "e"}, {"dst", "e"}},
       {"X", "Y", "W"}},
      {"O[e,k] = 2 * C[i,j,k] * X[e,i] * Y[e,j] + B[k]",
       {{"C", "IJK"}, {"X", "eI"}, {"Y", "eJ"}, {"B", "K"}},
       {"X", "Y", "B"}},
      {"O[u,n] = C[i,j,k] * X[i,e] * X[i,e] * Y[j,u,e] * M[k,n]",
       {{"C", "IJK"}, {"X", "Ie"}, {"Y", "Jue"}, {"M", "Kn"}},
       {"X", "M"}},
      {"O[k,p,e] = C[i,k] * D[j,p] * X[e,i,j]", {{"C", "IK"}, {"D", "JP"}, {"X", "eIJ"}}, {"X"}},
      {"O[u] = C[i,i,j,0] * X[e,i,u] * Y[j,e] + D[0,0]",
       {{"C", "IIJK"}, {"D", "JP"}, {"X", "eIu"}, {"Y", "Je"}},
       {"Y"}},
      {"T[e,k] = C[i,k] * X[src[e],i]; O[e,i] = T[e,k] * C[i,k] * T[e,k] + T[e,0]",
       {{"C", "IK"}, {"X", "nI"}, {"src", "e"}},
       {"X"}},
      {"O[e,k] = C[i,k] * O[e,i] * O[e,k] where k < 2, i < 2", {{"C", "IK"}, {"O", "eI"}}},
  };
  return all;
}

Tensor draw(const std::string& name, const Shape& shape, DType type, std::int64_t nodes, Device device,
            Random& random) {
  std::vector<reference::Wide> values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  const bool holds_positions = name.size() > 1;
  const double share = name == "C" || name == "D" ? random.pick(std::array{0.0, 0.1, 0.2, 0.2, 0.4}) : 1;
  const auto number = [&] {
    return static_cast<double>(holds_positions ? random.between(0, nodes - 1) : random.between(-2, 2));
  };
  std::ranges::generate(values, [&] {
    const bool is_complex = type == DType::c128 && !holds_positions;
    return random.chance(share) ? reference::Wide(number(), is_complex ? number() : 0) : reference::Wide();
  });
  return tensor_of(holds_positions ? DType::i64 : type, shape, values, device);
}

std::vector<reference::Wide> results_of(const Statements& statements, std::vector<Binding> bindings,
                                        const Options& options) {
  for (auto& [name, value] : bindings) {
    if (name == "O") value = std::get<Tensor>(value).to(std::get<Tensor>(value).device());
  }
  std::vector<reference::Wide> all;
  for (const Tensor& result : run_for(statements.text, bindings, statements.results, options)) {
    std::ranges::copy(values_of(result), std::back_inserter(all));
  }
  return all;
}

}  // namespace

std::string find_constant_fault(std::uint64_t seed, std::int64_t longest, Device device) {
  Random random(seed);
  const Layer& layer = layers()[seed % layers().size()];
  const DType type = random.pick(std::array{DType::f64, DType::f64, DType::c128, DType::i64, DType::f32});
  std::map<char, std::int64_t> extents;
  for (const char axis : std::string_view("PIJK")) extents[axis] = random.between(2, 5);
  for (const char axis : std::string_view("neu")) extents[axis] = random.between(1, type == DType::f32 ? 12 : longest);

  std::vector<Binding> plain;
  std::vector<Binding> known;
  for (const auto& [name, axes] : layer.tensors) {
    Shape shape;
    for (const char axis : axes) shape.push_back(extents[axis]);
    const Tensor tensor = draw(name, shape, type, extents['n'], device, random);
    plain.emplace_back(name, tensor);
    known.emplace_back(name, name == "C" || name == "D" ? constant(tensor) : tensor);
  }
  Statements statements{std::string(layer.text), {}, {"O"}};
  if (type != DType::i64 && type != DType::f32 && !layer.by.empty() && random.chance(0.6)) {
    statements.results.clear();
    for (const std::string& name : layer.by) statements.results.push_back("d" + name);
    statements.text +=
        fmt::format("\n{} = grad[{}](O, O)", fmt::join(statements.results, ", "), fmt::join(layer.by, ", "));
  }
  const Options options{.specialize = random.chance(0.7) ? Specialize::always : Specialize::automatic};
  if (results_of(statements, known, options) == results_of(statements, plain, {.specialize = Specialize::always})) {
    return {};
  }
  return fmt::format("constant case {} in {}, with the extents {}: {}\nthe constant changes the result", seed,
                     to_string(type), extents, statements.text);
}

}  // namespace ricci::test
