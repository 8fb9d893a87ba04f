#include "compiler/frontend/statements/transforms.hpp"

#include <algorithm>
#include <charconv>

#include "compiler/derivatives/choose_saved.hpp"
#include "compiler/derivatives/differentiate.hpp"
#include "compiler/derivatives/tape.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/passes/add_batch_axis.hpp"
#include "compiler/support/names.hpp"

namespace ricci::statements {
namespace {

using syntax::Node;
using syntax::reject;

void check_counts(const syntax::Statement& statement, std::size_t results, bool has_right_arguments,
                  std::string_view example) {
  if (statement.assigned.size() == results && has_right_arguments && !statement.right.words.empty()) return;
  reject(ErrorKind::syntax, {statement.right.word}, "{} is written as in {}", statement.right.word, example);
}

const Symbol& tensor_named(Symbols& symbols, std::string_view name) {
  const Symbol& symbol = symbols.read(name);
  if (symbol.scalar == nullptr) return symbol;
  reject(ErrorKind::argument, {name},
         "{} is a plain number, which has no derivative and no axes: give it as a tensor of rank 0", name);
}

void check_inexact(const Symbol& symbol, std::string_view name) {
  if (ir::is_inexact(symbol.type)) return;
  reject(ErrorKind::type, {name}, "{} is {}, and only floating and complex values have derivatives", name,
         to_string(symbol.type));
}

}  // namespace

Transforms::Transforms(std::span<const syntax::Statement> statements, const Building& building,
                       const compiler::Request& request)
    : building_(building), request_(request) {
  for (const syntax::Statement& statement : statements) {
    if (statement.right.kind != syntax::Kind::transform || statement.right.word != "vmap") continue;
    for (const std::string_view name : statement.right.words) {
      ir::Tensor& input = building.program.tensors[input_named(name)];
      if (input.shape.empty()) reject(ErrorKind::shape, {name}, "{} has no axis left to map over", name);
      hidden_[input_named(name)].push_back(input);
      input.shape.erase(input.shape.begin());
      input.strides.erase(input.strides.begin());
    }
  }
  if (!hidden_.empty()) building.symbols.reshape(building.program);
}

void Transforms::apply(const syntax::Statement& statement) {
  const Node& node = statement.right;
  if (node.word == "vmap") {
    map(statement);
  } else if (node.word == "save") {
    check_counts(statement, node.words.size(), node.children.empty(), "S, T = save[0, 2]()");
    for (std::size_t index = 0; index < node.words.size(); ++index) {
      const ir::TensorId total = reduction_numbered(node.words[index]);
      const DType type = derivatives::saved_type(building_.program, total);
      building_.symbols.assign(statement.assigned[index], {total, type, building_.program.tensors[total].shape});
    }
  } else if (node.word == "reuse") {
    check_counts(statement, 0, node.children.size() == node.words.size(), "reuse[0, 2](S, T)");
    for (std::size_t index = 0; index < node.words.size(); ++index) {
      const std::string_view name = node.children[index].word;
      reuses_.push_back({reduction_numbered(node.words[index]), input_named(name), name});
      building_.symbols.read(name);
    }
  } else {
    differentiate(statement);
  }
}

void Transforms::differentiate(const syntax::Statement& statement) {
  const Node& node = statement.right;
  ir::Program& program = building_.program;
  Symbols& symbols = building_.symbols;
  const bool is_reverse = node.word == "grad";
  const std::size_t count = node.children.size();
  check_counts(statement, node.words.size(), count > 0 && (count % 2 == 0 || (is_reverse && count == 1)),
               is_reverse ? "dX, dW = grad[X, W](Y, dY), or F = grad[X](E)" : "dY = jvp[Y](X, dX, W, dW)");
  const auto differentiable = [&](std::string_view name, bool is_source) {
    tensor_named(symbols, name);
    const Symbol symbol = is_source ? symbols.first(name) : symbols.at(name);
    check_inexact(symbol, name);
    return symbol;
  };
  std::vector<derivatives::Seed> seeds;
  for (std::size_t index = 0; index < count; index += 2) {
    const std::string_view name = node.children[index].word;
    const Symbol seed = differentiable(name, !is_reverse);
    if (count == 1) {
      seeds.push_back({seed.tensor, derivatives::add_filled(program, seed.tensor, 1)});
      continue;
    }
    const std::string_view change_name = node.children[index + 1].word;
    const Symbol change = differentiable(change_name, false);
    if (!building_.dynamic.equate(seed.shape, change.shape)) {
      reject(ErrorKind::shape, {name, change_name}, "{} has the shape {}, but {} has {}", name, ir::spell(seed.shape),
             change_name, ir::spell(change.shape));
    }
    seeds.push_back({seed.tensor, change.tensor});
  }
  std::vector<Symbol> wanted;
  std::vector<ir::TensorId> tensors;
  tensors.reserve(node.words.size());
  for (const std::string_view name : node.words) {
    tensors.push_back(wanted.emplace_back(differentiable(name, is_reverse)).tensor);
  }
  tensors = (is_reverse ? derivatives::add_gradients : derivatives::add_tangents)(program, tensors, seeds, request_);
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    program.tensors[tensors[index]].name = statement.assigned[index];
    symbols.assign(statement.assigned[index], {tensors[index], wanted[index].type, wanted[index].shape});
  }
}

void Transforms::map(const syntax::Statement& statement) {
  const Node& node = statement.right;
  ir::Program& program = building_.program;
  check_counts(statement, node.children.size(), !node.children.empty(), "Ys, Zs = vmap[X, W](Y, Z)");
  reuses_.clear();  // What was saved may lack the axis, or have one too many.
  std::vector<ir::TensorId> inputs;
  for (const std::string_view name : node.words) {
    const ir::TensorId input = input_named(name);
    if (std::ranges::count(inputs, input) > 0) reject(ErrorKind::syntax, {name}, "{} is mapped over twice", name);
    inputs.push_back(input);
    program.tensors[input] = std::move(hidden_[input].back());
    hidden_[input].pop_back();
    const ir::Extent& first = program.tensors[inputs.front()].shape.front();
    if (building_.dynamic.unite(first, program.tensors[input].shape.front())) continue;
    reject(ErrorKind::shape, {node.words.front(), name}, "the axis that is mapped over is {} in {} but {} in {}",
           spell(first), node.words.front(), spell(program.tensors[input].shape.front()), name);
  }
  const ir::Extent extent = program.tensors[inputs.front()].shape.front();
  const std::vector<bool> is_batched = compiler::add_batch_axis(program, inputs, extent);
  building_.symbols.reshape(program);
  std::vector<Symbol> results;
  for (const Node& argument : node.children) {
    const Symbol& symbol = tensor_named(building_.symbols, argument.word);
    const ir::TensorId tensor =
        is_batched[symbol.tensor] ? symbol.tensor : compiler::add_repeated(program, symbol.tensor, extent);
    results.push_back({tensor, symbol.type, program.tensors[tensor].shape});
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    building_.symbols.assign(statement.assigned[index], results[index]);
  }
}

void Transforms::finish() const {
  ir::Program& program = building_.program;
  for (const auto& [total, given, name] : reuses_) {
    const ir::Tensor& wanted = program.tensors[total];
    const ir::Tensor& input = program.tensors[given];
    if (ir::arithmetic_type(input.type) != wanted.type || !building_.dynamic.equate(wanted.shape, input.shape)) {
      reject(ErrorKind::shape, {name}, "{} is {}{}, but what it stands for is {}{}", name, to_string(input.type),
             ir::spell(input.shape), to_string(wanted.type), ir::spell(wanted.shape));
    }
    *std::ranges::find(program.definitions, total, &ir::Definition::result) = copy_of(program, given, total);
  }
}

ir::TensorId Transforms::reduction_numbered(std::string_view number) const {
  std::size_t value = SIZE_MAX;
  const bool is_whole =
      std::from_chars(number.data(), number.data() + number.size(), value).ptr == number.data() + number.size();
  if (is_whole && value < building_.program.totals.size()) return building_.program.totals[value];
  reject(ErrorKind::argument, {number},
         "this is to be the number of a reduction, from 0, but the statements so far have {}",
         counted(building_.program.totals.size(), "reduction"));
}

ir::TensorId Transforms::input_named(std::string_view name) const {
  const Symbols& symbols = building_.symbols;
  if (symbols.find(name) != nullptr && building_.program.tensors[symbols.first(name).tensor].role == ir::Role::input) {
    return symbols.first(name).tensor;
  }
  reject(ErrorKind::argument, {name}, "{} must be a tensor that is given", name);
}

}  // namespace ricci::statements
