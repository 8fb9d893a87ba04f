#include "runtime/problem/problem.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/base/key.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {
namespace {

void add_specs(Key& key, const Problem::Specs& specs) {
  key.add(specs.size());
  for (const Spec& spec : specs) key.add_spec(spec);
}

void add_signature(Key& key, const Signature& signature) {
  for (const std::vector<std::string>* names : {&signature.inputs, &signature.outputs}) {
    key.add(names->size());
    for (const std::string& name : *names) key.add_list(name);
  }
  key.add(signature.scalars.size());
  for (const compiler::ScalarSpec& scalar : signature.scalars) {
    key.add_list(scalar.name).add(scalar.kind).add_optional(scalar.value);
  }
}

/// Refuses a text or an option that belongs to the other notation.
void check_notation(Expression expression, const Signature& signature, const Options& options) {
  if (signature.has_names()) {
    if (options.dtype) {
      fail(ErrorKind::argument, "Options::dtype is for an einsum: in statements, write a cast such as f32(x)");
    }
    if (!options.outputs.empty()) {
      fail(ErrorKind::argument, "Options::outputs is for an einsum: statements bind their outputs by name");
    }
    if (options.order) fail(ErrorKind::argument, "a given order is for an einsum, not for index statements");
    return;
  }
  if (compiler::is_program(expression)) {
    fail(ErrorKind::syntax,
         "the text has '=', so it is index statements, which take their tensors by name: use ricci::run, or "
         "ricci::compile with named specs");
  }
  if (!options.results.empty()) fail(ErrorKind::argument, "Options::results is for index statements, not an einsum");
}

}  // namespace

void check_search(const SearchOptions& search) {
  if (search.seconds && (!std::isfinite(*search.seconds) || *search.seconds < 0)) {
    fail(ErrorKind::argument, "a search cannot take {} seconds", *search.seconds);
  }
}

Problem make_problem(Expression expression, Signature signature, const Options& options, std::optional<Device> device) {
  check_notation(expression, signature, options);
  check_search(options.search);
  if (options.precision > Precision::tf32) fail(ErrorKind::argument, "the options name an unknown precision");
  if (options.layout > Layout::like_operands) fail(ErrorKind::argument, "the options name an unknown layout");
  if (options.dtype && !ir::is_known(*options.dtype)) {
    fail(ErrorKind::type, "the options name an unknown element type");
  }
  Problem problem{.expression = expression,
                  .signature = std::move(signature),
                  .target = options.target.empty() ? device.value().target() : options.target,
                  .precision = options.precision,
                  .dtype = options.dtype,
                  .layout = options.layout,
                  .precompiled = options.precompiled,
                  .search = options.search,
                  .order = options.order ? &*options.order : nullptr};
  if (device && !fits_target(*device, problem.target)) {
    fail(ErrorKind::argument, "the target {} does not fit the device {}", problem.target, to_string(*device));
  }
  if (const Backend& backend = backend_for(problem.target); options.tune && backend.tuner != nullptr) {
    if (!device) device = backend.find_device(problem.target);
    problem.tuned_on = device;
  }
  if (options.memory_limit) {
    problem.memory_limit = static_cast<std::int64_t>(std::min<std::size_t>(*options.memory_limit, INT64_MAX));
  } else if (device) {
    problem.memory_limit = device->total_memory() / 2;
    problem.limit_is_default = true;
  }
  return problem;
}

std::string key_of(const Problem& problem) {
  Key key;
  key.add_expression(problem.expression).add_list(problem.target);
  key.add(problem.precision).add(problem.layout).add(problem.memory_limit).add_optional(problem.dtype);
  key.add_ordering(problem.search, problem.order);
  add_signature(key, problem.signature);
  add_specs(key, problem.inputs);
  add_specs(key, problem.outputs);
  key.add(problem.aliases.size());
  for (const Alias& alias : problem.aliases) key.add(alias.output).add(alias.input).add(alias.is_exact);
  if (problem.tuned_on) key.add_list(problem.tuned_on->name());
  return key.take();
}

}  // namespace ricci::runtime
