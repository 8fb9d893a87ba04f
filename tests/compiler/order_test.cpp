#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "compiler/ir/types.hpp"
#include "compiler/order/rotating_tree.hpp"
#include "tests/compiler/lowering.hpp"
#include "tests/support/networks.hpp"

namespace ricci::test {
namespace {

using compiler::Lowered;

/// An einsum string with an explicit output, whose operands have one type.
struct Einsum {
  std::string expression{};
  std::map<char, std::int64_t> extents{};
  DType type = DType::f32;

  std::vector<std::string> terms() const { return split(expression.substr(0, expression.find("->")), ','); }
  std::string output() const { return expression.substr(expression.find("->") + 2); }
};

/// With each step a kernel, and one rate for all types, so that no factor is rounded.
Lowered lower_network(const Einsum& network) {
  compiler::Request request;
  for (const std::string& term : network.terms()) {
    Spec& spec = request.inputs.emplace_back(Spec{network.type});
    for (const char label : term) spec.shape.push_back(network.extents.at(label));
  }
  compiler::CostModel costs = without_chains();
  costs.rates_for = [&](DType, Precision) { return h100().rates(network.type); };
  return compiler::lower_expression(network.expression, request, costs);
}

/// What the kernels themselves cost, whatever the search believed.
double seconds_of(const Lowered& lowered, DType type) {
  double seconds = 0;
  for (const compiler::Step& step : lowered.steps) {
    seconds += h100().rates(type).seconds(flops(step.kernel), bytes_moved(step.kernel));
  }
  return seconds;
}

/// Tries every sequence of steps, where a step contracts any two tensors or sums one tensor's private labels. It shares
/// nothing with the compiler's search but the machine's rates.
class Exhaustive {
 public:
  explicit Exhaustive(const Einsum& network) : network_(network), costs_(h100().rates(network.type)) {}

  double least_seconds() {
    State state;
    for (const std::string& term : network_.terms()) {
      state.push_back({{term.begin(), term.end()}, size_of(network_.type)});
    }
    return state.size() == 1 ? step(state, 0, 0) : finish(state);
  }

 private:
  /// Each tensor's labels and the bytes in one of its elements.
  using State = std::vector<std::pair<std::set<char>, std::size_t>>;

  double count(const std::set<char>& labels) const {
    double product = 1;
    for (const char label : labels) product *= static_cast<double>(network_.extents.at(label));
    return product;
  }

  double finish(State state) {
    std::ranges::sort(state);
    if (const auto known = known_.find(state); known != known_.end()) return known->second;
    double least = INFINITY;
    for (std::size_t first = 0; first < state.size(); ++first) {
      for (std::size_t second = first; second < state.size(); ++second) {
        least = std::min(least, step(state, first, second));
      }
    }
    return known_[state] = least;
  }

  /// The least cost of finishing, if the next step takes these two tensors, or this one if they are the same.
  double step(const State& state, std::size_t first, std::size_t second) {
    State rest;
    std::set<char> labels;
    std::string needed = network_.output();
    double bytes = 0;
    for (std::size_t index = 0; index < state.size(); ++index) {
      const auto& [own, element_bytes] = state[index];
      if (index == first || index == second) {
        labels.insert(own.begin(), own.end());
        bytes += count(own) * static_cast<double>(element_bytes);
      } else {
        needed.append(own.begin(), own.end());
        rest.push_back(state[index]);
      }
    }
    const double positions = count(labels);
    const bool sums = std::erase_if(labels, [&](char label) { return needed.find(label) == std::string::npos; }) > 0;
    const bool is_last = rest.empty();
    if (first == second && !sums && !is_last) return INFINITY;

    const bool is_complex = ir::class_of(network_.type) == ir::TypeClass::complex;
    const int each = (first == second ? 0 : is_complex ? 6 : 1) + (!sums ? 0 : is_complex ? 2 : 1);
    const std::size_t element_bytes = size_of(is_last ? network_.type : ir::arithmetic_type(network_.type));
    bytes += count(labels) * static_cast<double>(element_bytes);
    rest.emplace_back(labels, element_bytes);
    return std::max(positions * each / costs_.flops_per_second, bytes / costs_.bytes_per_second) +
           costs_.launch_seconds + (is_last ? 0 : finish(rest));
  }

  const Einsum& network_;
  compiler::Rates costs_;
  std::map<State, double> known_;
};

void check_is_cheapest(const Einsum& network) {
  CAPTURE(network.expression);
  const double ratio = seconds_of(lower_network(network), network.type) / Exhaustive(network).least_seconds();
  CHECK(std::abs(ratio - 1) < 1e-9);
}

/// Labels fall on operands at random, so there are private ones, ones that many share, and unconnected parts.
Einsum random_einsum(std::mt19937& random) {
  constexpr std::array types = {DType::f32, DType::bf16, DType::c128, DType::i8};
  Einsum network{.type = types[random() % types.size()]};
  std::vector<std::string> terms(2 + random() % 5);
  std::string output;
  for (char label = 'a'; label <= 'h'; ++label) {
    network.extents[label] = 2 + static_cast<std::int64_t>(random() % (random() % 2 == 0 ? 6 : 100));
    for (std::size_t uses = 1 + random() % 3; uses > 0; --uses) {
      std::string& term = terms[random() % terms.size()];
      if (!term.ends_with(label)) term += label;
    }
    if (random() % 4 == 0) output += label;
  }
  network.expression = fmt::format("{}->{}", fmt::join(terms, ","), output);
  return network;
}

TEST_CASE("every application gets the cheapest of all orders", "[compiler]") {
  const std::vector<Row> rows = read_table(project_file("bench/suites/apps.tsv"));
  REQUIRE_FALSE(rows.empty());
  for (const Row& row : rows) {
    Einsum network{.expression = row.at("expr"), .type = parse_dtype(row.at("dtype"))};
    for (const std::string& size : split(row.at("sizes"), ',')) network.extents[size[0]] = std::stoll(size.substr(2));
    check_is_cheapest(network);
  }
}

TEST_CASE("random networks get the cheapest of all orders", "[compiler]") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 150; ++trial) check_is_cheapest(random_einsum(random));
}

TEST_CASE("an outer product comes first where that is cheapest", "[compiler]") {
  CHECK(steps_of(lower("i,j,ijk->k", "f32[8] f32[8] f32[8,8,1000000]")).front() == "t0[i,j] = in0[i] * in1[j]");
}

TEST_CASE("traffic decides between orders of like arithmetic", "[compiler]") {
  CHECK(steps_of(lower("bgk,bkd,bk->bgd", "f32[64,8,4096] f32[64,4096,128] f32[64,4096]")).front() ==
        "t0[b,g,k] = in0[b,g,k] * in2[b,k]");
}

TEST_CASE("orders keep their temporaries small", "[compiler]") {
  const std::string_view squares = "f32[500,500] f32[500,500] f32[500,500] f32[500,500]";
  for (const compiler::Step& step : lower("ij,jk,kl,jk->il", squares).steps) {
    CHECK(bytes_touched(step.kernel, step.kernel.stores[0].access) <= 500 * 500 * 4);
  }
  CHECK(lower("ij,ij->i", "f32[32,10] f32[32,10]").workspace_bytes == 0);

  const Einsum hyper{
      "iP,sP,PQ,jQ,tQ,ti,sj->", {{'i', 300}, {'j', 300}, {'s', 50}, {'t', 50}, {'P', 2000}, {'Q', 2000}}, DType::f64};
  check_is_cheapest(hyper);
  CHECK(lower_network(hyper).workspace_bytes < std::int64_t{8} << 30);
  check_is_cheapest({"nlp,nlq->n", {{'n', 30}, {'l', 100}, {'p', 2}, {'q', 2}}, DType::f64});
}

TEST_CASE("the search carries a vector through a long chain", "[compiler]") {
  constexpr std::int64_t count = 1000;
  compiler::Request request{std::vector<Spec>(count, parse_spec("f32[4096,4096]"))};
  request.inputs.back() = parse_spec("f32[4096,1]");
  const Lowered lowered = lower(chain(count), request);
  CHECK(lowered.steps.size() == count - 1);
  CHECK(std::ranges::all_of(lowered.steps,
                            [](const compiler::Step& step) { return flops(step.kernel) == 2 * 4096 * 4096; }));
}

TEST_CASE("the search handles a label that all operands have, and operands with none", "[compiler]") {
  constexpr std::size_t count = 1000;
  for (const LabelLists::Term& term : {LabelLists::Term{0}, LabelLists::Term{}}) {
    const LabelLists lists{std::vector(count, term), term};
    CHECK(lower(lists, {std::vector(count, Spec{DType::f32, Shape(term.size(), 5)})}).steps.size() == count - 1);
  }
}

TEST_CASE("cuts that are priced together cost what each does when it is made", "[compiler]") {
  const order::Network network{.operands = {{{0, 1}}, {{1, 2, 5}}, {{2, 3}}, {{3, 4, 5}}, {{4, 6}}},
                               .output = {{0, 5}},
                               .extents = {40, 50, 60, 70, 80, 90, 100}};
  const order::Tree pairs = {{0, 1}, {3, 4}, {2, 6}, {5, 7}};
  std::vector<order::Cut> cuts;
  cuts.reserve(network.extents.size());
  for (order::Label label = 0; label < network.extents.size(); ++label) cuts.push_back({label, 7});
  for (const order::Cut earlier : {order::Cut{0, 40}, order::Cut{0, 20}, order::Cut{3, 32}}) {
    order::Thicknesses before = network.extents;
    before[earlier.label] = earlier.thickness;
    const std::vector<double> together = order::RotatingTree(network, {}, {pairs, before}).seconds_after(cuts);
    for (const auto [label, thickness] : cuts) {
      order::Thicknesses after = before;
      after[label] = thickness;
      CHECK(std::abs(together[label] / order::RotatingTree(network, {}, {pairs, after}).seconds() - 1) < 1e-12);
    }
  }
}

TEST_CASE("the search keeps a lattice's temporaries near its width", "[compiler]") {
  const Network network = lattice(8, 4);
  // A cut across the lattice has 4^8 elements.
  CHECK(lower(network.labels, {network.specs(DType::f32)}).workspace_bytes <= 8 * 4 * (1 << 16));
}

}  // namespace
}  // namespace ricci::test
