#include "codegen/cuda/nest/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/analysis/dag.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

/// A longer expression gets a line of its own.
constexpr std::size_t longest_expression = 72;

/// A loop with no more turns than this, those of the loops around it counted in, is unrolled whole.
constexpr double most_unrolled = 32;

/// The function's own block, which is scope 0, or the inside of a reduction's loops. A scope has a higher number than
/// those around it.
struct Scope {
  std::vector<std::string> heads{};  ///< The lines that open it.
  std::vector<std::string> lines{};
  double times = 1;  ///< That it runs in one evaluation.
  bool is_dynamic = false;
};

/// What stands for the position on an axis.
struct Binding {
  std::string text;
  std::size_t scope = 0;
};

using Bindings = std::vector<Binding>;

/// A node of the kernel's graph, at one binding of its axes.
struct Node {
  ir::NodeId source = 0;
  std::string leaf{};  ///< What it has beside its arguments: a name, a number or an offset.
  std::vector<std::size_t> arguments{};
  std::size_t scope = 0;  ///< The outermost one in which it is known.
  std::size_t loop = 0;   ///< For a reduction, the scope of its terms.
  bool is_given = false;
  bool is_shared = false;  ///< Used twice, or in an inner scope.
  bool is_used = false;
  bool is_factor = true;  ///< Whether it is only ever a value of the listing, or a factor of one.
  std::string text{};
};

struct Shortcut {
  std::string_view prefix;
  Operations operations;
};

std::string indented(const std::vector<std::string>& lines, int spaces) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{:{}}{}\n", "", spaces, line);
  return text;
}

/// Puts each node of a graph in its scope. A node that several loops need, each on its own counters, is there once for
/// each.
class Placement {
 public:
  Placement(const ir::Kernel& kernel, const ir::Dag& dag, std::map<ir::NodeId, std::string> givens)
      : kernel_(kernel), dag_(dag), givens_(std::move(givens)) {
    for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) point_.push_back({fmt::format("p[{}]", axis)});
  }

  std::size_t add_root(ir::NodeId id) { return use(add(id, point_), 0); }

  /// For when all the roots are there.
  void find_factors() {
    for (std::size_t id = nodes.size(); id-- > 0;) {
      const ir::Dag::Node& source = dag_.nodes[nodes[id].source];
      const bool is_product = is_call(source, ir::Function::multiply) || is_call(source, ir::Function::fence);
      if (is_product && nodes[id].is_factor) continue;
      for (const std::size_t argument : nodes[id].arguments) nodes[argument].is_factor = false;
    }
  }

  /// Arguments come before their users.
  std::vector<Node> nodes;
  std::vector<Scope> scopes{1};
  bool uses_point = false;
  bool uses_parameters = false;

 private:
  std::size_t use(std::size_t id, std::size_t scope) {
    Node& node = nodes[id];
    node.is_shared = node.is_shared || std::exchange(node.is_used, true) || node.scope != scope;
    return id;
  }

  std::string sum_text(const ir::Access& sum, const Bindings& bindings, bool is_wide) {
    std::vector<std::string> names;
    for (ir::AxisId axis = 0; axis < bindings.size(); ++axis) {
      names.push_back(is_wide ? fmt::format("i64{{{}}}", bindings[axis].text) : bindings[axis].text);
      uses_point = uses_point || (sum.offset.coefficients[axis] != 0 && bindings[axis].scope == 0);
    }
    return offset_text(sum, names, "arguments.");
  }

  std::size_t add(ir::NodeId id, const Bindings& bindings) {
    std::vector<std::size_t> bound_in;
    for (const ir::AxisId axis : dag_.nodes[id].varies) bound_in.push_back(bindings[axis].scope);
    if (const auto known = placed_.find({id, bound_in}); known != placed_.end()) return known->second;

    Node node{.source = id, .scope = bound_in.empty() ? 0 : std::ranges::max(bound_in)};
    if (const auto given = givens_.find(id); given != givens_.end() && node.scope == 0) {
      node.leaf = given->second;
      node.is_given = true;
    } else if (std::holds_alternative<ir::Dag::Total>(dag_.nodes[id].operation)) {
      open_loops(node, bindings);
    } else {
      for (const ir::NodeId argument : dag_.nodes[id].arguments) node.arguments.push_back(add(argument, bindings));
      node.leaf = leaf_text(dag_.nodes[id], bindings);
    }
    for (const std::size_t argument : node.arguments) use(argument, node.loop > 0 ? node.loop : node.scope);
    nodes.push_back(std::move(node));
    return placed_[{id, bound_in}] = nodes.size() - 1;
  }

  std::string leaf_text(const ir::Dag::Node& source, const Bindings& bindings) {
    if (const auto* constant = std::get_if<ir::Constant>(&source.operation)) {
      return constant_source(*constant, source.type);
    }
    if (const auto* position = std::get_if<ir::Position>(&source.operation)) {
      const std::string sum = sum_text({.offset = to_affine(position->subscript, bindings.size())}, bindings, true);
      return position->subscript.terms.empty() ? fmt::format("i64{{{}}}", sum) : sum;
    }
    const auto load = load_of(source);
    return load ? access_text(source, kernel_.loads[*load], bindings) : "";
  }

  std::string access_text(const ir::Dag::Node& source, const ir::Access& access, const Bindings& bindings) {
    std::string buffer = "arguments." + argument_name(kernel_, access.buffer);
    if (kernel_.buffers[access.buffer].kind == ir::Buffer::Kind::value) return buffer;
    const std::string offset = sum_text(access, bindings, false);
    return std::holds_alternative<ir::Loaded>(source.operation) ? fmt::format("{}[{}]", buffer, offset)
                                                                : fmt::format("{}, {}", buffer, offset);
  }

  void open_loops(Node& node, Bindings bindings) {
    const ir::Dag::Node& source = dag_.nodes[node.source];
    const auto& total = std::get<ir::Dag::Total>(source.operation);
    const ir::Reduce& reduction = kernel_.reductions[total.reduction];
    node.loop = scopes.size();
    Scope scope{.times = scopes[node.scope].times};
    for (const ir::AxisId axis : reduction.axes) {
      const std::string name = fmt::format("k{}", counters_++);
      const ir::Extent& extent = kernel_.axes[axis];
      scope.heads.push_back(
          fmt::format("for (Index {0} = 0; {0} < {1}; ++{0}) {{", name, to_string(extent, "arguments.")));
      scope.times *= static_cast<double>(extent.value);
      scope.is_dynamic = scope.is_dynamic || !extent.is_static();
      uses_parameters = uses_parameters || scope.is_dynamic;
      bindings[axis] = {name, node.loop};
    }
    scopes.push_back(std::move(scope));
    const std::vector<ir::NodeId>& factors = dag_.nodes[source.arguments.front()].arguments;
    for (const ir::NodeId operand : total.is_fused ? std::vector{factors.front(), factors.back()} : source.arguments) {
      node.arguments.push_back(add(operand, bindings));
    }
  }

  const ir::Kernel& kernel_;
  const ir::Dag& dag_;
  std::map<ir::NodeId, std::string> givens_;
  Bindings point_;
  std::map<std::pair<ir::NodeId, std::vector<std::size_t>>, std::size_t>
      placed_;  ///< By the scopes that bind its axes.
  int counters_ = 0;
};

/// Gives each placed node its text, in order, and its scope the lines that this takes.
class Writer {
 public:
  Writer(const ir::Kernel& kernel, const ir::Dag& dag, Placement& placement, Listing& listing, Accuracy accuracy)
      : kernel_(kernel), dag_(dag), placement_(placement), listing_(listing), accuracy_(accuracy) {}

  void write(Node& node) {
    if (node.is_given) {
      listing_.names.insert(node.leaf);
      node.text = node.leaf;
    } else if (node.loop > 0) {
      write_reduction(node);
    } else {
      node.text = expression(node);
      const bool is_constant = std::holds_alternative<ir::Constant>(dag_.nodes[node.source].operation);
      if (!is_constant && (node.is_shared || node.text.size() > longest_expression)) declare(node, "const ");
    }
  }

 private:
  void declare(Node& node, std::string_view constness) {
    std::string name = fmt::format("v{}", variables_++);
    placement_.scopes[node.scope].lines.push_back(
        fmt::format("{}{} {} = {};", constness, type_source(dag_.nodes[node.source].type), name, node.text));
    node.text = std::move(name);
  }

  std::vector<std::string> texts_of(const Node& node) const {
    std::vector<std::string> arguments;
    arguments.reserve(node.arguments.size());
    for (const std::size_t argument : node.arguments) arguments.push_back(placement_.nodes[argument].text);
    return arguments;
  }

  /// The cheaper form that a call may take: see math_basic.cuh.
  std::optional<Shortcut> shortcut_for(const Node& node, ir::Function function) const {
    using F = ir::Function;
    const ir::Dag::Node& source = dag_.nodes[node.source];
    if (accuracy_ == Accuracy::rough && source.type == DType::f32 &&
        (function == F::exp || function == F::exp2 || function == F::divide)) {
      return Shortcut{"rough", {.plain = 2}};
    }
    if (accuracy_ != Accuracy::summed || !node.is_factor) return std::nullopt;
    if (function == F::divide && source.type == DType::f64) return Shortcut{"summed", {.f64 = 7}};
    if (function == F::exp && source.type == DType::f32 && is_rounded(source.arguments.front())) {
      return Shortcut{"summed", {.plain = 3}};
    }
    return std::nullopt;
  }

  /// Whether a value comes from arithmetic.
  bool is_rounded(ir::NodeId id) const {
    using F = ir::Function;
    const ir::Dag::Node& node = dag_.nodes[id];
    if (is_call(node, F::neg) || is_call(node, F::fence)) return is_rounded(node.arguments.front());
    const auto* total = std::get_if<ir::Dag::Total>(&node.operation);
    return total != nullptr
               ? total->combiner == F::add
               : std::ranges::any_of(std::array{F::add, F::subtract, F::multiply, F::divide, F::fma, F::abs2},
                                     [&](F function) { return is_call(node, function); });
  }

  std::string expression(const Node& node) {
    const std::vector<std::string> arguments = texts_of(node);
    const double times = placement_.scopes[node.scope].times;

    const ir::Dag::Node& source = dag_.nodes[node.source];
    if (const auto load = load_of(source)) {
      const std::size_t buffer = kernel_.loads[*load].buffer;
      listing_.buffers.insert(buffer);
      if (kernel_.buffers[buffer].kind != ir::Buffer::Kind::value) listing_.loads.push_back({*load, times});
      return arguments.empty() ? node.leaf : fmt::format("read_if({}, {}, {})", arguments[0], node.leaf, arguments[1]);
    }
    const auto* function = std::get_if<ir::Function>(&source.operation);
    if (function == nullptr) return node.leaf;
    if (const std::optional<Shortcut> shortcut = shortcut_for(node, *function)) {
      listing_.operations.plain += times * shortcut->operations.plain;
      listing_.operations.f64 += times * shortcut->operations.f64;
      listing_.headers.insert("math_basic.cuh");
      return fmt::format("math::{}_{}({})", shortcut->prefix, ir::name_of(*function), fmt::join(arguments, ", "));
    }
    listing_.operations.add(*function, working_type(dag_, source), times);
    if (*function == ir::Function::require) {
      return fmt::format("require({}, {})", fmt::join(arguments, ", "), fault());
    }
    listing_.headers.insert(header_of(*function, working_type(dag_, source)));
    return call_source(*function, source.type, arguments);
  }

  std::string fault() {
    const auto found = std::ranges::find(kernel_.buffers, ir::Buffer::Kind::fault, &ir::Buffer::kind);
    ensure(found != kernel_.buffers.end(), "a kernel that checks has a fault buffer");
    const auto buffer = static_cast<std::size_t>(found - kernel_.buffers.begin());
    listing_.buffers.insert(buffer);
    return "arguments." + argument_name(kernel_, buffer);
  }

  void write_reduction(Node& node) {
    const ir::Reduce& reduction =
        kernel_.reductions[std::get<ir::Dag::Total>(dag_.nodes[node.source].operation).reduction];
    const DType type = reduction.body.type;
    node.text = constant_source(std::get<ir::Constant>(ir::identity(reduction.combiner, type).node), type);
    declare(node, "");

    Scope& loop = placement_.scopes[node.loop];
    loop.lines.push_back(
        fmt::format("{} = {};", node.text, step_source(reduction.combiner, type, node.text, texts_of(node))));
    listing_.headers.insert(header_of(reduction.combiner, type));
    listing_.operations.add(node.arguments.size() == 1 ? reduction.combiner : ir::Function::multiply, type, loop.times);

    std::vector<std::string> lines = std::move(loop.lines);
    for (std::size_t depth = loop.heads.size(); depth-- > 0;) {
      for (std::string& line : lines) line.insert(0, "  ");
      const bool is_innermost = depth + 1 == loop.heads.size();
      const char* unroll = loop.times <= most_unrolled && !loop.is_dynamic ? "RICCI_UNROLL"
                           : is_innermost                                  ? "RICCI_UNROLL_BY(4)"
                                                                           : "RICCI_ROLLED";
      lines.insert(lines.begin(), {unroll, loop.heads[depth]});
      lines.emplace_back("}");
    }
    std::ranges::move(lines, std::back_inserter(placement_.scopes[node.scope].lines));
  }

  const ir::Kernel& kernel_;
  const ir::Dag& dag_;
  Placement& placement_;
  Listing& listing_;
  Accuracy accuracy_;
  int variables_ = 0;
};

}  // namespace

void Operations::add_step(const ir::Reduce& reduction) {
  if (ir::fused_factors(reduction.combiner, reduction.body).empty()) add(reduction.combiner, reduction.body.type);
}

void Operations::add(ir::Function function, DType type, double times) {
  const bool is_complex_product = function == ir::Function::multiply && ir::class_of(type) == ir::TypeClass::complex;
  const double count = times * (is_complex_product ? 4 : ir::flops(function, type));
  if (ir::part_type(type) == DType::f64) {
    f64 += count;
  } else {
    plain += ricci::size_of(ir::part_type(type)) == 8 ? 2 * count : count;
  }
}

Listing make_listing(const ir::Kernel& kernel, std::span<const ir::Scalar> values, std::span<const Given> givens,
                     Accuracy accuracy) {
  ir::DagBuilder builder(kernel);
  std::vector<std::size_t> sources(values.size());
  std::ranges::transform(values, sources.begin(), [&](const ir::Scalar& value) { return builder.add(value); });
  std::map<ir::NodeId, std::string> names;
  for (const Given& given : givens) names.try_emplace(builder.add(given.value), given.name);
  Placement placement(kernel, builder.dag(), std::move(names));
  std::vector<std::size_t> roots(values.size());
  std::ranges::transform(sources, roots.begin(), [&](std::size_t source) { return placement.add_root(source); });
  placement.find_factors();

  Listing listing{.uses_point = placement.uses_point, .uses_parameters = placement.uses_parameters};
  Writer writer(kernel, builder.dag(), placement, listing, accuracy);
  for (Node& node : placement.nodes) writer.write(node);
  listing.statements = indented(placement.scopes.front().lines, 4);
  for (const std::size_t root : roots) listing.results.push_back(placement.nodes[root].text);
  return listing;
}

std::string argument_name(const ir::Kernel& kernel, std::size_t buffer) {
  return kernel.buffers[buffer].kind == ir::Buffer::Kind::fault ? "fault" : ir::buffer_name(kernel, buffer);
}

}  // namespace ricci::cuda
