#include "codegen/cuda/nest/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include <deque>
#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

/// A longer expression gets a line of its own.
constexpr std::size_t longest_expression = 72;

/// A loop with no more turns than this, those of the loops around it counted in, is unrolled whole.
constexpr double most_unrolled = 32;

/// The function's own block, which is scope 0, or the inside of a stage's loops. A scope has a higher number than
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

/// One distinct value.
struct Node {
  const ir::Scalar* scalar = nullptr;
  std::string leaf{};  ///< What it has beside its arguments: a name, a number, an offset, or a function.
  std::vector<std::size_t> arguments{};
  std::size_t scope = 0;  ///< The outermost one in which it is known.
  std::size_t loop = 0;   ///< For a stage, the scope of its terms.
  bool is_given = false;
  bool is_shared = false;  ///< Used twice, or in an inner scope.
  bool is_used = false;
  std::string text{};
};

std::string indented(const std::vector<std::string>& lines, int spaces) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{:{}}{}\n", "", spaces, line);
  return text;
}

/// Turns trees into a DAG, with each node in its scope.
class Graph {
 public:
  Graph(const ir::Kernel& kernel, std::span<const Given> givens) : kernel_(kernel), givens_(givens) {
    for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) point_.push_back({fmt::format("p[{}]", axis)});
  }

  std::size_t add_root(const ir::Scalar& scalar) { return use(add(scalar, point_), 0); }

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

  std::size_t intern(Node node) {
    const auto [entry, is_new] = ids_.try_emplace({node.scalar->type, node.leaf, node.arguments}, nodes.size());
    if (!is_new) return entry->second;
    for (const std::size_t argument : node.arguments) use(argument, node.loop > 0 ? node.loop : node.scope);
    nodes.push_back(std::move(node));
    return entry->second;
  }

  const Given* find_given(const ir::Scalar& scalar, const Bindings& bindings) const {
    const auto found = std::ranges::find(givens_, scalar, &Given::value);
    if (found == givens_.end()) return nullptr;
    const auto is_rebound = [&](ir::AxisId axis) { return bindings[axis].scope > 0; };
    return std::ranges::any_of(ir::varying_axes(kernel_, scalar), is_rebound) ? nullptr : &*found;
  }

  /// The sum as text. Moves `node` into the scope in which its positions are known.
  std::string sum_text(const ir::Access& sum, const Bindings& bindings, bool is_wide, Node& node) {
    std::vector<std::string> names;
    for (ir::AxisId axis = 0; axis < bindings.size(); ++axis) {
      names.push_back(is_wide ? fmt::format("i64{{{}}}", bindings[axis].text) : bindings[axis].text);
      if (sum.offset.coefficients[axis] == 0) continue;
      node.scope = std::max(node.scope, bindings[axis].scope);
      uses_point = uses_point || bindings[axis].scope == 0;
    }
    return offset_text(sum, names, "arguments.");
  }

  std::size_t add(const ir::Scalar& scalar, const Bindings& bindings) {
    if (const Given* given = find_given(scalar, bindings)) {
      return intern({.scalar = &scalar, .leaf = given->name, .is_given = true});
    }
    if (const auto* reduced = std::get_if<ir::Reduced>(&scalar.node)) return add_stage(scalar, *reduced, bindings);

    Node node{.scalar = &scalar};
    for (const ir::Scalar& argument : ir::arguments_of(scalar)) {
      node.arguments.push_back(add(argument, bindings));
      node.scope = std::max(node.scope, nodes[node.arguments.back()].scope);
    }
    if (const auto* constant = std::get_if<ir::Constant>(&scalar.node)) {
      node.leaf = constant_source(*constant, scalar.type);
    } else if (const auto* position = std::get_if<ir::Position>(&scalar.node)) {
      node.leaf = sum_text({.offset = to_affine(position->subscript, bindings.size())}, bindings, true, node);
      if (position->subscript.terms.empty()) node.leaf = fmt::format("i64{{{}}}", node.leaf);
    } else if (const auto load = ir::load_of(scalar)) {
      node.leaf = access_text(scalar, kernel_.loads[*load], bindings, node);
    } else {
      node.leaf = name_of(std::get<ir::Call>(scalar.node).function);
    }
    return intern(std::move(node));
  }

  std::string access_text(const ir::Scalar& scalar, const ir::Access& access, const Bindings& bindings, Node& node) {
    std::string buffer = "arguments." + argument_name(kernel_, access.buffer);
    if (kernel_.buffers[access.buffer].kind == ir::Buffer::Kind::value) return buffer;
    const std::string offset = sum_text(access, bindings, false, node);
    return std::holds_alternative<ir::Loaded>(scalar.node) ? fmt::format("{}[{}]", buffer, offset)
                                                           : fmt::format("{}, {}", buffer, offset);
  }

  std::size_t add_stage(const ir::Scalar& scalar, ir::Reduced reduced, Bindings bindings) {
    Node node{.scalar = &scalar, .leaf = fmt::format("stage {}", reduced.stage)};
    for (const ir::AxisId axis : ir::varying_axes(kernel_, scalar)) {
      node.leaf += ' ' + bindings[axis].text;
      node.scope = std::max(node.scope, bindings[axis].scope);
    }
    if (const auto known = stages_.find(node.leaf); known != stages_.end()) return known->second;

    const ir::Stage& stage = kernel_.stages[reduced.stage];
    node.loop = scopes.size();
    Scope scope{.times = scopes[node.scope].times};
    for (const ir::AxisId axis : stage.axes) {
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
    for (const ir::Scalar& operand : operands_.emplace_back(step_operands(stage.combiner, stage.body))) {
      node.arguments.push_back(add(operand, bindings));
    }
    return stages_[node.leaf] = intern(node);
  }

  const ir::Kernel& kernel_;
  std::span<const Given> givens_;
  Bindings point_;
  std::deque<std::vector<ir::Scalar>> operands_;  ///< Of the stages. Nodes point into them.
  std::map<std::tuple<DType, std::string, std::vector<std::size_t>>, std::size_t> ids_;
  std::map<std::string, std::size_t> stages_;
  int counters_ = 0;
};

/// Gives each node of a graph its text, in order, and its scope the lines that this takes.
class Writer {
 public:
  Writer(const ir::Kernel& kernel, Graph& graph, Listing& listing)
      : kernel_(kernel), graph_(graph), listing_(listing) {}

  void write(Node& node) {
    if (node.is_given) {
      listing_.names.insert(node.leaf);
      node.text = node.leaf;
    } else if (node.loop > 0) {
      write_stage(node);
    } else {
      node.text = expression(node);
      const bool is_constant = std::holds_alternative<ir::Constant>(node.scalar->node);
      if (!is_constant && (node.is_shared || node.text.size() > longest_expression)) declare(node, "const ");
    }
  }

 private:
  void declare(Node& node, std::string_view constness) {
    std::string name = fmt::format("v{}", variables_++);
    graph_.scopes[node.scope].lines.push_back(
        fmt::format("{}{} {} = {};", constness, type_source(node.scalar->type), name, node.text));
    node.text = std::move(name);
  }

  std::vector<std::string> texts_of(const Node& node) const {
    std::vector<std::string> arguments;
    arguments.reserve(node.arguments.size());
    for (const std::size_t argument : node.arguments) arguments.push_back(graph_.nodes[argument].text);
    return arguments;
  }

  std::string expression(const Node& node) {
    const std::vector<std::string> arguments = texts_of(node);
    const double times = graph_.scopes[node.scope].times;

    if (const auto load = ir::load_of(*node.scalar)) {
      const std::size_t buffer = kernel_.loads[*load].buffer;
      listing_.buffers.insert(buffer);
      if (kernel_.buffers[buffer].kind != ir::Buffer::Kind::value) listing_.loads.push_back({*load, times});
      return arguments.empty() ? node.leaf : fmt::format("read_if({}, {}, {})", arguments[0], node.leaf, arguments[1]);
    }
    const auto* call = std::get_if<ir::Call>(&node.scalar->node);
    if (call == nullptr) return node.leaf;
    listing_.operations.add(call->function, working_type(*call), times);
    if (call->function == ir::Function::require) {
      return fmt::format("require({}, {})", fmt::join(arguments, ", "), fault());
    }
    listing_.headers.insert(header_of(call->function, working_type(*call)));
    return call_source(call->function, node.scalar->type, arguments);
  }

  std::string fault() {
    const auto found = std::ranges::find(kernel_.buffers, ir::Buffer::Kind::fault, &ir::Buffer::kind);
    ensure(found != kernel_.buffers.end(), "a kernel that checks has a fault buffer");
    const auto buffer = static_cast<std::size_t>(found - kernel_.buffers.begin());
    listing_.buffers.insert(buffer);
    return "arguments." + argument_name(kernel_, buffer);
  }

  void write_stage(Node& node) {
    const ir::Stage& stage = kernel_.stages[std::get<ir::Reduced>(node.scalar->node).stage];
    const DType type = stage.body.type;
    node.text = constant_source(std::get<ir::Constant>(ir::identity(stage.combiner, type).node), type);
    declare(node, "");

    Scope& loop = graph_.scopes[node.loop];
    loop.lines.push_back(
        fmt::format("{} = {};", node.text, step_source(stage.combiner, type, node.text, texts_of(node))));
    listing_.headers.insert(header_of(stage.combiner, type));
    listing_.operations.add(node.arguments.size() == 1 ? stage.combiner : ir::Function::multiply, type, loop.times);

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
    std::ranges::move(lines, std::back_inserter(graph_.scopes[node.scope].lines));
  }

  const ir::Kernel& kernel_;
  Graph& graph_;
  Listing& listing_;
  int variables_ = 0;
};

}  // namespace

void Operations::add_step(const ir::Stage& stage) {
  if (ir::fused_factors(stage.combiner, stage.body).empty()) add(stage.combiner, stage.body.type);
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

Listing make_listing(const ir::Kernel& kernel, std::span<const ir::Scalar> values, std::span<const Given> givens) {
  Graph graph(kernel, givens);
  std::vector<std::size_t> roots;
  roots.reserve(values.size());
  for (const ir::Scalar& value : values) roots.push_back(graph.add_root(value));

  Listing listing{.uses_point = graph.uses_point, .uses_parameters = graph.uses_parameters};
  Writer writer(kernel, graph, listing);
  for (Node& node : graph.nodes) writer.write(node);
  listing.statements = indented(graph.scopes.front().lines, 4);
  for (const std::size_t root : roots) listing.results.push_back(graph.nodes[root].text);
  return listing;
}

std::string argument_name(const ir::Kernel& kernel, std::size_t buffer) {
  return kernel.buffers[buffer].kind == ir::Buffer::Kind::fault ? "fault" : ir::buffer_name(kernel, buffer);
}

}  // namespace ricci::cuda
