#include "runtime/compile/gradient.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "compiler/derivatives/choose_saved.hpp"
#include "compiler/frontend/build_program.hpp"
#include "compiler/frontend/einsum_text.hpp"
#include "compiler/frontend/interface.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/compile/build.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/problem/make_problem.hpp"

namespace ricci {
namespace {

struct Built {
  ir::Program program{};
  std::string target{};
  std::int64_t memory_limit = 0;

  const ir::Tensor* find(ir::Role role, std::string_view name) const {
    const auto found = std::ranges::find_if(
        program.tensors, [&](const ir::Tensor& tensor) { return tensor.role == role && tensor.name == name; });
    return found == program.tensors.end() ? nullptr : &*found;
  }
};

Built build(const Statements& statements, const Options& options = {.target = "cpu"}) {
  Built built;
  const Options all = runtime::options_for(statements, options);
  runtime::with_problem(statements.text, statements.names, all, [&](const runtime::Problem& problem) {
    if (!problem.outputs.empty()) {
      const std::string& name = problem.signature.outputs.front();
      fail(ErrorKind::argument,
           "{0} is both given and assigned, so its old values would be lost: give them as {0}0, begin with "
           "{0}[...] = {0}0[...], and make {0} a result",
           name);
    }
    on_worker([&] { built.program = compiler::build_program(problem.expression, request_for(problem)); });
    built.target = problem.target;
    built.memory_limit = problem.memory_limit;
  });
  return built;
}

std::vector<std::string> results_of(const Statements& statements) {
  return statements.results.empty() ? std::vector{compiler::interface_of(statements.text).result} : statements.results;
}

/// Of a dense tensor like this one.
Spec spec_like(const ir::Tensor& tensor) { return ir::spec_of({.type = tensor.type, .shape = tensor.shape}); }

/// Gives names that stand nowhere in a text.
class Namer {
 public:
  explicit Namer(std::string text) : taken_(std::move(text)) {}

  std::string operator()(std::string name) {
    while (has(name)) name += '\'';
    taken_ += ' ' + name;
    return name;
  }

 private:
  bool has(const std::string& name) const {
    const auto is_joined = [&](std::size_t at) {
      return at < taken_.size() && (std::isalnum(static_cast<unsigned char>(taken_[at])) != 0 || taken_[at] == '\'');
    };
    for (std::size_t at = taken_.find(name); at != std::string::npos; at = taken_.find(name, at + 1)) {
      if (!is_joined(at + name.size())) return true;
    }
    return false;
  }

  std::string taken_;
};

}  // namespace

Options runtime::options_for(const Statements& statements, Options options) {
  options.results = statements.results;
  options.dtype.reset();
  options.order.reset();
  return options;
}

Statements statements_of(Expression einsum, std::span<const Spec> inputs, const Options& options) {
  const ir::Program program = compiler::build_einsum(einsum, inputs, options.dtype);
  Statements statements{compiler::to_statements(program, options.order.value_or(Order()).path), {}, {"out"}};
  for (const Spec& input : inputs) statements.names.emplace_back(fmt::format("in{}", statements.names.size()), input);
  return statements;
}

std::vector<ResultShape> result_shapes(const Statements& statements) {
  const Built built = build(statements);
  const auto describe = [&](const ir::Extent& extent) -> ResultShape::Extent {
    for (std::size_t name = 0; !extent.is_static() && name < statements.names.size(); ++name) {
      const ir::Tensor* input = built.find(ir::Role::input, statements.names[name].name);
      for (std::size_t axis = 0; input != nullptr && axis < input->shape.size(); ++axis) {
        const ir::Size difference = extent + input->shape[axis] * -1;
        if (difference.is_static()) return {name, axis, difference.value};
      }
    }
    return {.constant = extent.value};
  };
  std::vector<ResultShape> shapes;
  for (const std::string& name : results_of(statements)) {
    const ir::Tensor& result = *built.find(ir::Role::output, name);
    shapes.push_back({result.type, std::vector<ResultShape::Extent>(result.shape.size())});
    std::ranges::transform(result.shape, shapes.back().extents.begin(), describe);
  }
  return shapes;
}

GradientStatements differentiate(const Statements& statements, const std::vector<std::string>& by,
                                 const Options& options, std::optional<std::vector<std::size_t>> saved) {
  GradientStatements made{.forward = statements, .backward = {statements.text, statements.names}};
  auto& [forward, backward, numbers, unread] = made;
  forward.results = results_of(statements);
  const Built plain = build(forward);
  Namer new_name(statements.text);
  std::vector<std::string> seeds;
  for (const std::string& name : forward.results) {
    const ir::Tensor& result = *plain.find(ir::Role::output, name);
    if (!ir::is_inexact(result.type)) continue;
    seeds.push_back(
        fmt::format("{}, {}", name, backward.names.emplace_back(new_name("d" + name), spec_like(result)).name));
  }
  if (seeds.empty()) fail(ErrorKind::type, "no result is floating or complex, and only such values have derivatives");
  if (by.empty()) fail(ErrorKind::argument, "a gradient is taken by at least one tensor");
  for (const std::string& name : by) {
    if (std::ranges::count(statements.names, name, &NamedSpec::name) == 0) {
      fail(ErrorKind::argument, "a gradient is to be taken by {}, but nothing of that name is given", name);
    }
    backward.results.push_back(new_name("d" + name));
  }
  backward.text += fmt::format("\n{} = grad[{}]({})", fmt::join(backward.results, ", "), fmt::join(by, ", "),
                               fmt::join(seeds, ", "));

  const Built whole = saved ? build(backward) : build(backward, options);
  const std::vector<bool> is_needed = derivatives::find_needed(whole.program);
  for (const NamedSpec& given : statements.names) {
    const ir::Tensor* input = whole.find(ir::Role::input, given.name);
    if (input != nullptr && !is_needed[input - whole.program.tensors.data()]) unread.push_back(given.name);
  }
  numbers = saved ? std::move(*saved)
                  : derivatives::choose_saved(whole.program, runtime::backend_for(whole.target).costs(whole.target),
                                              whole.memory_limit);
  if (numbers.empty()) return made;

  std::vector<std::string> names;
  for (const std::size_t number : numbers) {
    if (number >= plain.program.totals.size()) fail(ErrorKind::argument, "there is no reduction {} to save", number);
    const auto place = backward.names.begin() + std::ssize(statements.names) + std::ssize(names);
    names.push_back(new_name(fmt::format("saved{}", number)));
    const ir::TensorId total = plain.program.totals[number];
    backward.names.emplace(place, names.back(),
                           spec_like({.type = derivatives::saved_type(plain.program, total),
                                      .shape = plain.program.tensors[total].shape}));
  }
  forward.results.insert(forward.results.end(), names.begin(), names.end());
  forward.text += fmt::format("\n{} = save[{}]()", fmt::join(names, ", "), fmt::join(numbers, ", "));
  backward.text += fmt::format("\nreuse[{}]({})", fmt::join(numbers, ", "), fmt::join(names, ", "));
  return made;
}

GradientPlans compile_gradient(const Statements& statements, const std::vector<std::string>& by,
                               const Options& options) {
  const GradientStatements made = differentiate(statements, by, options);
  const auto plan_for = [&](const Statements& half) {
    return compile(half.text, std::span(half.names), runtime::options_for(half, options));
  };
  return {plan_for(made.forward), plan_for(made.backward)};
}

}  // namespace ricci
