#include "codegen/cuda/emit/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include <iterator>
#include "codegen/comment.hpp"
#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/analysis/arithmetic.hpp"
#include "compiler/analysis/contraction.hpp"
#include "compiler/shape_free/fold.hpp"

namespace ricci::cuda {
namespace {

/// That of a product's factors before they are widened, if they have one, and else that of the arithmetic.
DType named_type(const Nest& nest) {
  const ir::Dag dag = dag_of(nest.kernel());
  for (const std::size_t sum : nest.sums) {
    const std::optional<ir::Contraction> product = as_contraction(dag, sum);
    if (!product || product->a.narrow_type != product->b.narrow_type) continue;
    if (ricci::size_of(product->a.narrow_type) < ricci::size_of(nest.type())) return product->a.narrow_type;
  }
  return nest.type();
}

/// A name that tells kernels apart in a profiler: "ricci_gemm_f32_512x512x64".
std::string kernel_name(const Nest& nest, std::string_view entry) {
  std::vector<std::string> shown(std::min<std::size_t>(nest.extents.size(), 8));
  for (ir::AxisId axis = 0; axis < shown.size(); ++axis) {
    shown[axis] = nest.is_dynamic(axis) ? "N" : std::to_string(nest.extents[axis]);
  }
  return fmt::format("ricci_{}_{}{}{}", entry, to_string(named_type(nest)), shown.empty() ? "" : "_",
                     fmt::join(shown, "x"));
}

/// The one expression, or else the initialiser of a struct.
std::string gathered(const std::vector<std::string>& parts) {
  return parts.size() == 1 ? parts.front() : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

/// A parameter has a name only if it is used.
std::string parameter(std::string_view type, std::string_view name, bool is_used) {
  return is_used ? fmt::format("{} {}", type, name) : std::string(type);
}

bool is_written(const Nest& nest, std::size_t buffer) {
  return std::ranges::find(nest.outputs, buffer, &Operand::buffer) != nest.outputs.end();
}

bool has(const std::deque<Description>& descriptions, const std::string& name) {
  return std::ranges::find(descriptions, name, &Description::name) != descriptions.end();
}

/// The place in a point of the offset that a fold gives.
ir::AxisId axis_of_fold(const ir::Kernel& kernel, std::size_t fold) {
  return kernel.axes.size() + std::distance(kernel.folds.begin(), kernel.folds.find(fold));
}

void describe_extent(Description& extent, const ir::Kernel& kernel, ir::AxisId axis) {
  extent.size("of", kernel.axes[axis]);
  const std::set<std::size_t> folds = folds_on(kernel, axis);
  if (folds.empty()) return;

  std::string statements = "    Point point = {};\n";
  for (const std::size_t fold : folds) {
    statements += fmt::format("    point.position[{}] = unfold(arguments.folds.item + arguments.n{}, position);\n",
                              axis_of_fold(kernel, fold), fold);
  }
  extent.function("Point folded(const Arguments& arguments, Index position)", "point", statements);
}

}  // namespace

std::string Source::declare(std::size_t buffer) {
  std::string name = argument_name(nest_.kernel(), buffer);
  if (std::ranges::find(arguments_, name, &Field::name) != arguments_.end()) return name;
  const ir::Buffer& declared = nest_.kernel().buffers[buffer];
  std::string type = type_source(declared.type);
  if (declared.kind == ir::Buffer::Kind::fault) {
    type = "u32*";
  } else if (declared.kind != ir::Buffer::Kind::value) {
    type = fmt::format("{}{}*", is_written(nest_, buffer) ? "" : "const ", type);
  }
  arguments_.push_back({name, std::move(type), nest_.bound.arguments[buffer]});
  return name;
}

Listing Source::listing(std::span<const ir::Scalar> values, std::span<const Given> givens, Accuracy accuracy) {
  Listing code = make_listing(nest_.kernel(), values, givens, accuracy);
  for (const std::size_t buffer : code.buffers) declare(buffer);
  headers_.insert(code.headers.begin(), code.headers.end());
  return code;
}

Listing Source::step_listing(const std::vector<std::size_t>& reductions, std::span<const ir::Scalar> terms,
                             std::string_view total, std::span<const Given> givens, Accuracy accuracy) {
  std::vector<ir::Scalar> operands;
  std::vector<std::size_t> starts = {0};
  for (std::size_t i = 0; i < reductions.size(); ++i) {
    std::ranges::move(step_operands(nest_.kernel().reductions[reductions[i]].combiner, terms[i]),
                      std::back_inserter(operands));
    starts.push_back(operands.size());
  }
  Listing code = listing(operands, givens, accuracy);
  const std::vector<std::string> texts = std::exchange(code.results, {});
  for (std::size_t i = 0; i < reductions.size(); ++i) {
    code.results.push_back(
        step_source(nest_.kernel().reductions[reductions[i]].combiner, terms[i].type,
                    reductions.size() == 1 ? std::string(total) : fmt::format("{}.sum{}", total, reductions[i]),
                    std::span(texts).subspan(starts[i], starts[i + 1] - starts[i])));
  }
  return code;
}

std::string Source::record(std::string name, const std::vector<DType>& types, const std::vector<std::string>& fields) {
  if (types.size() == 1) return type_source(types.front());
  if (has(records_, name)) return name;
  Description& description = records_.emplace_back(name);
  for (std::size_t i = 0; i < types.size(); ++i) description.field(type_source(types[i]), fields[i]);
  return name;
}

std::string Source::totals(const std::vector<std::size_t>& reductions) {
  std::vector<DType> types;
  std::vector<std::string> fields;
  for (const std::size_t reduction : reductions) {
    types.push_back(nest_.kernel().reductions[reduction].body.type);
    fields.push_back(fmt::format("sum{}", reduction));
  }
  return record("Totals", types, fields);
}

Description& Source::part(std::string name) {
  problem_.type(name, "::" + name);
  return parts_.emplace_back(std::move(name));
}

Description& Source::operand(std::string name, const Operand& operand, const VectorAccess& access) {
  const ir::Size first = operand.access.dynamic_start.value_or(operand.start);
  const std::string start = first == 0 ? "" : " + " + to_string(first, "arguments.");
  std::vector<ir::Size> strides(operand.strides.begin(), operand.strides.end());
  const ir::Kernel& kernel = nest_.kernel();
  strides.resize(kernel.axes.size() + kernel.folds.size(), 0);
  for (const auto& [axis, stride] : operand.access.dynamic_strides) {
    strides[axis] = kernel.is_fold(stride) ? 0 : stride;
    if (kernel.is_fold(stride)) strides[axis_of_fold(kernel, parameter_in(stride))] = 1;
  }
  Description& description =
      operands_.emplace_back(std::move(name))
          .type("Element", type_source(operand.type))
          .function(fmt::format("{}Element* data(const Arguments& arguments)",
                                is_written(nest_, operand.buffer) ? "" : "const "),
                    fmt::format("arguments.{}{}", declare(operand.buffer), start))
          .offset("offset", strides)
          .number("width", access.width)
          .number("alignment", std::min(operand.alignment, access.width * operand.element_bytes()));
  return access.step.is_static() ? description.number("step", access.step.value)
                                 : description.size("step", access.step);
}

Description& Source::body(std::string name, const Body& body, VectorShape vector, const std::vector<std::size_t>& held,
                          const std::string& value_type, const std::vector<std::size_t>& stepped) {
  std::vector<std::string> read;
  const std::vector<std::size_t> streamed = without(body.inputs, held);
  for (const std::size_t load : streamed) {
    read.push_back(has(operands_, input_name(load)) ? name + input_name(load) : input_name(load));
    operand(read.back(), nest_.loads[load], access_of(nest_.loads[load], nest_.extents, vector));
  }

  const std::vector<Given> givens = givens_for(nest_.kernel(), body.reductions, joined(held, streamed));
  const Listing code = stepped.empty() ? listing(body.values, givens, body.accuracy)
                                       : step_listing(stepped, body.values, "total", givens, body.accuracy);
  const auto is_used = [&](const Given& given) { return code.names.contains(given.name); };
  const auto sums = std::span(givens).first(body.reductions.size());
  std::vector<std::string> parameters;
  if (!body.is_local) {
    parameters = {parameter("const Arguments&", "arguments", code.uses_arguments()),
                  parameter("Point", "p", code.uses_point)};
  }
  if (!stepped.empty()) parameters.emplace_back("Value total");
  if (!sums.empty()) {
    parameters.push_back(
        parameter(totals(body.reductions), sums.size() == 1 ? "sum" : "sums", std::ranges::any_of(sums, is_used)));
  }
  for (const Given& given : std::span(givens).subspan(sums.size())) {
    parameters.push_back(parameter(type_source(given.value.type), given.name, is_used(given)));
  }
  return part(std::move(name))
      .type("Value", value_type)
      .list("Inputs", read)
      .walk("Items", items_of(vector))
      .flag("is_local", body.is_local)
      .function(fmt::format("Value of({})", fmt::join(parameters, ", ")), gathered(code.results), code.statements);
}

Description& Source::terms(std::string name, const Body& body, const std::vector<std::size_t>& reductions,
                           VectorShape vector, const std::vector<std::size_t>& held) {
  Description& description = this->body(std::move(name), body, vector, held, totals(reductions));
  combiner(description, reductions);
  return description;
}

Description& Source::steps(std::string name, const Body& body, const std::vector<std::size_t>& reductions,
                           VectorShape vector, const std::vector<std::size_t>& held) {
  Description& description = this->body(std::move(name), body, vector, held, totals(reductions), reductions);
  combiner(description, reductions);
  return description;
}

Description& Source::values(std::string name, const Body& body, VectorShape vector, std::string record_name,
                            const std::vector<std::size_t>& held) {
  std::vector<DType> types;
  std::vector<std::string> fields;
  for (const ir::Scalar& value : body.values) {
    fields.push_back(fmt::format("v{}", types.size()));
    types.push_back(value.type);
  }
  const std::string value_type = record(record_name.empty() ? name + "Values" : std::move(record_name), types, fields);
  return this->body(std::move(name), body, vector, held, value_type);
}

Description& Source::reducer(std::string name, std::size_t reduction) {
  Description& description = helper(std::move(name)).type("Value", totals({reduction}));
  combiner(description, {reduction});
  return description;
}

Description& Source::repair(Description& description, const ir::Follower& follower, std::size_t compared,
                            Accuracy accuracy) {
  const std::array<Given, 2> peaks = {
      {{result_of(nest_.kernel(), compared), "before"}, {result_of(nest_.kernel(), follower.peak), "after"}}};
  const ir::Scalar factor = repair_of(follower, peaks[0].value, peaks[1].value);
  const Listing code = listing(std::span(&factor, 1), peaks, accuracy);
  return description.function(fmt::format("{0} repair({0} before, {0} after)", type_source(factor.type)),
                              code.results.front(), code.statements);
}

Description& Source::epilogue(VectorShape vector, const std::vector<std::size_t>& held) {
  Description& description =
      results("Epilogue", nest_.epilogue, nest_.outputs, ir::parallel_axes(nest_.kernel()), vector, held);
  if (nest_.epilogue_reduction) combiner(description, {*nest_.epilogue_reduction});
  return description;
}

Description& Source::results(std::string name, const Body& body, std::span<const Operand> outputs, const Axes& walked,
                             VectorShape vector, const std::vector<std::size_t>& held) {
  std::vector<DType> types;
  std::vector<std::string> fields;
  for (const Operand& output : outputs) {
    types.push_back(output.type);
    const bool is_one_of_many = std::ranges::count(outputs, output.buffer, &Operand::buffer) > 1;
    fields.push_back(argument_name(nest_.kernel(), output.buffer) +
                     (is_one_of_many ? fmt::format("_{}", fields.size()) : ""));
  }
  const std::string value_type = record(name + "Values", types, fields);

  std::vector<std::string> written;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    written.push_back("O" + fields[i].substr(1));
    Description& output = operand(written.back(), outputs[i], access_of(outputs[i], nest_.extents, vector));
    if (outputs.size() > 1) output.function(fmt::format("Element of({} values)", value_type), "values." + fields[i]);
    const Axes lacked = without(walked, outputs[i].order);
    if (!lacked.empty()) output.bounds("stores_from", lacked, PerAxis(nest_.extents.size(), 1));
  }
  return this->body(std::move(name), body, vector, held, value_type)
      .list("Outputs", written)
      .flag("can_fault", body.can_fault);
}

void Source::combiner(Description& description, const std::vector<std::size_t>& reductions) {
  std::vector<std::string> identities;
  std::vector<std::string> combinations;
  for (const std::size_t index : reductions) {
    const ir::Reduce& reduction = nest_.kernel().reductions[index];
    const DType type = reduction.body.type;
    const std::string field = reductions.size() == 1 ? "" : fmt::format(".sum{}", index);
    identities.push_back(constant_source(std::get<ir::Constant>(ir::identity(reduction.combiner, type).node), type));
    combinations.push_back(call_source(reduction.combiner, type, std::array{"a" + field, "b" + field}));
    headers_.insert(header_of(reduction.combiner, type));
  }
  description.function("Value identity()", gathered(identities))
      .function("Value combine(Value a, Value b)", gathered(combinations));
}

Description& Source::factor(std::string name, const Factor& factor, const VectorAccess& access) {
  problem_.type(name, "::" + name);
  const std::array<Given, 1> element = {{{{factor.operand.type, ir::Loaded{factor.load}}, "x"}}};
  const Listing code = listing(std::span(&factor.value, 1), element);
  return operand(std::move(name), factor.operand, access)
      .function(fmt::format("{} factor(Element x)", type_source(factor.value.type)), code.results.front(),
                code.statements);
}

Description& Source::product_term(const Product& product) {
  const ir::Reduce& reduction = nest_.kernel().reductions[nest_.sums.front()];
  const std::array<Given, 2> givens = {{{product.left.value, "left"}, {product.right.value, "right"}}};
  const Listing code = step_listing(nest_.sums, std::span(&reduction.body, 1), "sum", givens);

  Description& term = part("Term").type("Value", type_source(reduction.body.type));
  combiner(term, nest_.sums);
  return term.function(fmt::format("Value step({}, Value sum, {} left, {} right)",
                                   parameter("const Arguments&", "arguments", code.uses_arguments()),
                                   type_source(product.left.value.type), type_source(product.right.value.type)),
                       code.results.front(), code.statements);
}

Description& Source::step(std::string name, const ir::Scalar& term, std::optional<std::size_t> reduction,
                          std::span<const ir::Scalar> factors) {
  std::vector<Given> givens;
  Description& description = helper(std::move(name)).type("Value", type_source(term.type));
  if (reduction) combiner(description, {*reduction});
  std::vector<std::string> parameters = {parameter("Value", "sum", reduction.has_value())};
  for (std::size_t i = 0; i < factors.size(); ++i) {
    givens.push_back({factors[i], fmt::format("x{}", i)});
    parameters.push_back(parameter(type_source(factors[i].type), givens.back().name, true));
  }
  const Listing code =
      reduction ? step_listing({*reduction}, std::span(&term, 1), "sum", givens) : listing(std::span(&term, 1), givens);
  return description.function(
      fmt::format("Value step({}, {})", parameter("const Arguments&", "arguments", code.uses_arguments()),
                  fmt::join(parameters, ", ")),
      code.results.front(), code.statements);
}

std::string Source::walk_type(const Walk& walk) {
  if (grid_of(nest_, walk, 1).axes.empty()) return to_source(walk);
  std::vector<std::string> digits;
  for (const Along& digit : walk) {
    const std::string extent = fmt::format("Extent{}", digit.axis);
    if (!has(records_, extent)) describe_extent(records_.emplace_back(extent), nest_.kernel(), digit.axis);
    digits.push_back(fmt::format("Span<{}, {}, {}>", digit.axis, extent, digit.step));
  }
  return fmt::format("DynamicWalk<{}>", fmt::join(digits, ", "));
}

void Source::groups(const Product& product, const PerAxis& extents) {
  problem_.walk("Batch", walk_over(product.batch, extents))
      .walk("M", walk_over(product.m, extents))
      .walk("N", walk_over(product.n, extents))
      .walk("K", walk_over(product.k, extents));
}

void Source::scratch(std::string_view name, std::int64_t offset, bool is_written) {
  const std::string type = is_written ? "u8*" : "const u8*";
  arguments_.push_back({std::string(name), type, {.scratch_offset = offset}});
  problem_.function(fmt::format("{} {}(const Arguments& arguments)", type, name), fmt::format("arguments.{}", name));
}

Description& Source::map(Description& description, const Operand& operand, const TmaLayout& layout) {
  const std::string buffer = declare(operand.buffer);
  tensor_maps_.emplace_back(layout.map).argument =
      std::ranges::find(arguments_, buffer, &Field::name) - arguments_.begin();
  const std::string positions =
      fmt::format("{{{{static_cast<u32>({})}}}}", fmt::join(layout.corner, "), static_cast<u32>("));
  const auto if_used = [&](std::string_view type, std::string_view name) {
    return parameter(type, name, positions.find(name) != std::string::npos);
  };
  return description
      .function("const ptx::TensorMap& map(const Arguments& arguments)",
                fmt::format("arguments.map{}", tensor_maps_.size() - 1))
      .function(fmt::format("Vector<u32, {}> corner({}, {}, Count line, Count depth)", layout.corner.size(),
                            if_used("const Arguments&", "arguments"), if_used("Count", "batch")),
                positions);
}

codegen::Routine Source::routine(std::string_view family, std::string schedule, codegen::Geometry geometry,
                                 std::int64_t resident) const {
  geometry.can_start_early = true;
  const ir::Kernel work = nest_.marked ? *nest_.marked : canonical(nest_.bound).kernel;
  codegen::Routine routine{.name = kernel_name(nest_, entry_),
                           .family = std::string(family),
                           .schedule = std::move(schedule),
                           .tensor_maps = tensor_maps_,
                           .geometry = std::move(geometry),
                           .cost = {.flops = ir::arithmetic_of(work).flops, .bytes = ir::bytes_moved(work)}};
  std::string& text = routine.source;
  text = fmt::format("{}// {}: {}\n", codegen::as_comment(to_string(nest_.marked.value_or(nest_.kernel())), "//"),
                     family, routine.schedule);
  text += fmt::format("using Index = {};\nconstexpr int rank = {};\n#include \"{}.cuh\"\n",
                      needs_wide_index(nest_) ? "long long" : "int", nest_.extents.size() + nest_.kernel().folds.size(),
                      header_);
  for (const std::string_view header : headers_) {
    if (header != "scalar.cuh") text += fmt::format("#include \"{}\"\n", header);
  }
  Description arguments("Arguments");
  for (const Field& field : arguments_) {
    arguments.field(field.type, field.name);
    routine.arguments.push_back(field.argument);
  }
  for (const std::size_t number : nest_.parameters) {
    arguments.field("Index", fmt::format("n{}", number));
    routine.arguments.push_back({.parameter = number});
  }
  for (std::size_t i = 0; i < tensor_maps_.size(); ++i) arguments.field("ptx::TensorMap", fmt::format("map{}", i));
  const bool has_folds = !nest_.kernel().folds.empty();
  if (has_folds) arguments.field(fmt::format("Vector<i64, {}>", shape_free::most_fold_words), "folds");
  text += "using namespace ricci;\n\n" + arguments.text();
  for (const std::deque<Description>* descriptions : {&records_, &operands_, &parts_}) {
    for (const Description& description : *descriptions) text += description.text();
  }
  text += problem_.text();
  text += fmt::format(
      "RICCI_{}KERNEL({}, {}) {}({}const Arguments arguments) {{\n  ptx::follow_last_kernel();\n  "
      "{}<Problem>(arguments);\n}}\n",
      routine.geometry.cluster == 2 ? "CLUSTER_" : "", routine.geometry.threads, resident, routine.name,
      tensor_maps_.empty() && !has_folds ? "" : "RICCI_IN_PLACE ", entry_);
  return routine;
}

std::string input_name(std::size_t load) { return fmt::format("In{}", load); }

std::vector<std::string> input_names(std::span<const std::size_t> loads) {
  std::vector<std::string> names(loads.size());
  std::ranges::transform(loads, names.begin(), input_name);
  return names;
}

}  // namespace ricci::cuda
