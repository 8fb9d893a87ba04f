#include "python/src/calls.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <functional>

#include "python/src/exchange.hpp"
#include "python/src/gil.hpp"

namespace ricci::python {
namespace {

std::vector<Tensor> read_all(Exchange& exchange, const nb::sequence& arrays) {
  const std::size_t count = nb::len(arrays);
  std::vector<Tensor> tensors;
  tensors.reserve(count);
  for (std::size_t index = 0; index < count; ++index) tensors.push_back(exchange.read(arrays[index]));
  return tensors;
}

/// The constants go to the device of the arrays.
std::vector<Tensor> read_with_constants(Exchange& exchange, const nb::sequence& inputs) {
  std::vector<Tensor> tensors;
  tensors.reserve(nb::len(inputs));
  std::vector<std::size_t> constants;
  for (const nb::handle input : inputs) {
    if (nb::isinstance<nb::str>(input)) constants.push_back(tensors.size());
    tensors.push_back(nb::isinstance<nb::str>(input) ? Tensor() : exchange.read(input));
  }
  for (const std::size_t index : constants) {
    tensors[index] = constant_on(exchange.device(), nb::cast<std::string>(inputs[index]));
  }
  return tensors;
}

nb::list arrays_of(const Exchange& exchange, const std::vector<Tensor>& outputs) {
  nb::list arrays;
  for (const Tensor& output : outputs) arrays.append(exchange.array_of(output));
  return arrays;
}

std::vector<Spec> parse_specs(const std::vector<std::string>& texts) {
  std::vector<Spec> specs(texts.size());
  std::ranges::transform(texts, specs.begin(), parse_spec);
  return specs;
}

void declare(Options& options, const Aliases& aliases) {
  for (const auto& [output, input, is_exact] : aliases) options.aliases.push_back({output, input, is_exact});
}

std::vector<Binding> bindings_of(const Plan& plan, const std::vector<Tensor>& inputs,
                                 const std::vector<Tensor>& outputs, const Numbers& numbers) {
  std::vector<Binding> bindings;
  add_numbers(bindings, numbers, Device::cpu());
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    bindings.emplace_back(plan.output_names().at(output), outputs[output]);
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const std::string& name = plan.input_names().at(input);
    if (std::ranges::count(plan.output_names(), name) == 0) bindings.emplace_back(name, inputs[input]);
  }
  return bindings;
}

}  // namespace

Expression Einsum::expression() const {
  return std::visit([](const auto& form) { return Expression(form); }, subscripts);
}

Options Einsum::all_options() const {
  Options all = options;
  all.dtype = dtype;
  if (path) all.order = Order{*path};
  return all;
}

nb::object einsum(nb::handle library, const Einsum& call, const nb::sequence& operands, nb::handle out) {
  Exchange exchange(library);
  const std::vector<Tensor> inputs = read_all(exchange, operands);
  Options options = call.all_options();
  exchange.route(options);
  if (out.is_none()) return exchange.array_of(without_gil([&] { return einsum(call.expression(), inputs, options); }));
  const Tensor output = exchange.write(out);
  without_gil([&] { einsum_into(call.expression(), inputs, output, options); });
  return nb::borrow(out);
}

nb::list run(nb::handle library, std::string_view program, const nb::dict& arrays, const Numbers& numbers,
             const std::vector<std::string>& results, Options options) {
  Exchange exchange(library);
  const std::vector<std::string> assigned = names_in(program).assigned;
  std::vector<Binding> bindings;
  for (const auto [key, array] : arrays) {
    const auto name = nb::cast<std::string>(key);
    bindings.emplace_back(name, std::ranges::count(assigned, name) > 0 ? exchange.write(array) : exchange.read(array));
  }
  exchange.route(options);
  add_numbers(bindings, numbers, options.device.value());
  return arrays_of(exchange, without_gil([&] { return run_for(program, bindings, results, options); }));
}

std::tuple<std::string, std::string, std::pair<std::uintptr_t, std::uintptr_t>> describe(nb::handle library,
                                                                                         nb::handle array) {
  const Tensor tensor = Exchange(library).read(array);
  return {to_string(tensor.spec()), to_string(tensor.device()), addresses_of(tensor)};
}

std::string describe_constant(nb::handle library, nb::handle array) {
  Exchange exchange(library);
  const Tensor tensor = exchange.read(array);
  if (tensor.size() > max_constant_elements) return to_string(tensor.spec());
  return without_gil([&] { return to_string(constant(tensor).spec()); });
}

Plan compile_einsum(const Einsum& call, const std::vector<std::string>& inputs, const std::optional<std::string>& out,
                    const Aliases& aliases) {
  Options options = call.all_options();
  if (out) options.outputs = {parse_spec(*out)};
  options.threads = 0;  // Each run is given them.
  declare(options, aliases);
  return without_gil([&] { return compile(call.expression(), parse_specs(inputs), options); });
}

Plan compile_statements(std::string_view program, const NamedSpecs& specs, const Numbers& numbers,
                        const std::vector<std::string>& results, const Aliases& aliases, Options options) {
  std::vector<NamedSpec> names;
  for (const auto& [name, spec] : specs) names.emplace_back(name, parse_spec(spec));
  add_numbers(names, numbers);
  options.results = results;
  options.threads = 0;
  declare(options, aliases);
  return without_gil([&] { return compile(program, names, options); });
}

std::vector<Spec> fitted_outputs(const Plan& plan, const std::vector<Tensor>& inputs) {
  if (std::ranges::all_of(plan.inputs(), [](const Spec& spec) { return spec.dynamic.empty(); })) return {};
  std::vector<Spec> specs(inputs.size());
  std::ranges::transform(inputs, specs.begin(), &Tensor::spec);
  return plan.outputs_for(specs);
}

nb::list run_plan(nb::handle library, const Plan& plan, const nb::sequence& inputs, const nb::sequence& outputs,
                  const Numbers& numbers, const Options& options) {
  Exchange exchange(library);
  const std::vector<Tensor> read = read_with_constants(exchange, inputs);
  std::vector<Tensor> written;
  std::optional<std::vector<Spec>> fitted;
  for (std::size_t index = 0, count = nb::len(outputs); index < count; ++index) {
    const nb::object array = outputs[index];
    if (array.is_none() && !fitted) fitted = fitted_outputs(plan, read);
    written.push_back(array.is_none()
                          ? exchange.create((fitted->empty() ? plan.outputs() : *fitted).at(index), exchange.device())
                          : exchange.write(array));
  }
  const RunOptions how{.stream = exchange.stream(), .allocator = exchange.allocator(), .threads = options.threads};
  without_gil([&] {
    if (plan.output_names().empty()) {
      plan.run(read, written, how);
    } else {
      plan.run(bindings_of(plan, read, written, numbers), how);
    }
  });
  return arrays_of(exchange, written);
}

std::pair<Order, OrderCost> find_path(const Einsum& call, const std::vector<std::string>& inputs) {
  return without_gil([&] {
    const std::vector<Spec> specs = parse_specs(inputs);
    const Options& options = call.options;
    const std::string target = options.target.empty() && options.device ? options.device->target() : options.target;
    const Order order = call.path
                            ? Order{*call.path}
                            : find_order(call.expression(), specs, {options.search, options.memory_limit, target});
    return std::pair(order, cost_of(call.expression(), specs, order, {target}));
  });
}

Options make_options(std::optional<std::string_view> device, std::string target, std::string_view precision,
                     std::optional<std::size_t> memory_limit, bool tune, std::string precompiled, bool dynamic,
                     std::string_view specialize, int threads, std::uint64_t seed, std::optional<std::uint64_t> steps,
                     std::optional<double> seconds) {
  return {.device = device ? std::optional(parse_device(*device)) : std::nullopt,
          .target = std::move(target),
          .precision = parse_precision(precision),
          .memory_limit = memory_limit,
          .tune = tune,
          .precompiled = std::move(precompiled),
          .dynamic = dynamic,
          .search = {.seed = seed, .steps = steps, .seconds = seconds},
          .threads = threads,
          .specialize = parse_specialize(specialize)};
}

}  // namespace ricci::python
