// The names that ricci._native has. _native.pyi gives their types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/src/blocks.hpp"
#include "python/src/calls.hpp"
#include "python/src/derivatives.hpp"
#include "python/src/exchange.hpp"
#include "python/src/gil.hpp"
#include "python/src/layout.hpp"
#include "python/src/numpy.hpp"
#include "python/src/plain.hpp"
#include "python/src/xla.hpp"

namespace ricci::python {
namespace {

using namespace nb::literals;

void bind_errors(nb::module_& module) {
  nb::enum_<ErrorKind>(module, "ErrorKind")
      .value("syntax", ErrorKind::syntax)
      .value("shape", ErrorKind::shape)
      .value("type", ErrorKind::type)
      .value("argument", ErrorKind::argument)
      .value("limit", ErrorKind::limit)
      .value("memory", ErrorKind::memory)
      .value("device", ErrorKind::device)
      .value("file", ErrorKind::file)
      .value("internal", ErrorKind::internal)
      .value("not_precompiled", ErrorKind::not_precompiled);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const nb::object raised = nb::module_::import_("ricci._errors").attr("from_native")(error.kind(), error.what());
      PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
  });
}

Einsum make_einsum(decltype(Einsum::subscripts) subscripts, std::optional<std::string_view> dtype,
                   std::optional<Path> path, const Options& options) {
  return {std::move(subscripts), dtype ? std::optional(parse_dtype(*dtype)) : std::nullopt, std::move(path), options};
}

void bind_requests(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(nb::new_(&make_options), "device"_a.none(), "target"_a, "precision"_a, "memory_limit"_a.none(), "tune"_a,
           "precompiled"_a, "dynamic"_a, "specialize"_a, "threads"_a, "seed"_a, "steps"_a.none(), "seconds"_a.none());
  nb::class_<LabelLists>(module, "LabelLists")
      .def(nb::init<decltype(LabelLists::inputs), decltype(LabelLists::output)>(), "inputs"_a, "output"_a.none())
      .def_ro("inputs", &LabelLists::inputs)
      .def_ro("output", &LabelLists::output);
  nb::class_<Einsum>(module, "Einsum")
      .def(nb::new_(&make_einsum), "subscripts"_a, "dtype"_a.none(), "path"_a.none(), "options"_a)
      .def("labels", [](const Einsum& call) { return labels_in(call.expression()); });
  nb::class_<ProgramNames>(module, "ProgramNames")
      .def_ro("read", &ProgramNames::read)
      .def_ro("assigned", &ProgramNames::assigned)
      .def_ro("result", &ProgramNames::result)
      .def_ro("fixed", &ProgramNames::fixed);
  module.def("names_in", &names_in);
  module.def("type_and_shape", [](std::string_view text) {
    const Spec spec = parse_spec(text);
    return std::pair(std::string(to_string(spec.dtype)), spec.shape);
  });
}

std::vector<std::string> texts_of(const std::vector<Spec>& specs) {
  std::vector<std::string> texts(specs.size());
  std::ranges::transform(specs, texts.begin(), [](const Spec& spec) { return to_string(spec); });
  return texts;
}

void bind_plans(nb::module_& module) {
  nb::enum_<ReportFormat>(module, "ReportFormat")
      .value("text", ReportFormat::text)
      .value("json", ReportFormat::json)
      .value("dot", ReportFormat::dot)
      .value("html", ReportFormat::html);
  nb::enum_<CodeStage>(module, "CodeStage")
      .value("ir", CodeStage::ir)
      .value("cuda", CodeStage::cuda)
      .value("ptx", CodeStage::ptx)
      .value("cubin", CodeStage::cubin)
      .value("sass", CodeStage::sass)
      .value("llvm", CodeStage::llvm)
      .value("asm", CodeStage::assembly)
      .value("source", CodeStage::source);
  nb::class_<Kernel>(module, "Kernel")
      .def_prop_ro("name", &Kernel::name)
      .def_prop_ro("family", &Kernel::family)
      .def("code", [](const Kernel& kernel, CodeStage stage) {
        const std::string code = kernel.code(stage);
        return nb::bytes(code.data(), code.size());
      });
  nb::class_<Plan>(module, "Plan")
      .def_prop_ro("inputs", [](const Plan& plan) { return texts_of(plan.inputs()); })
      .def_prop_ro("outputs", [](const Plan& plan) { return texts_of(plan.outputs()); })
      .def_prop_ro("input_names", &Plan::input_names)
      .def_prop_ro("output_names", &Plan::output_names)
      .def_prop_ro("target", &Plan::target)
      .def_prop_ro("kernels", &Plan::kernels, nb::rv_policy::copy)
      .def_prop_ro("workspace_bytes", &Plan::workspace_bytes)
      .def_prop_ro("flops", &Plan::flops)
      .def_prop_ro("bytes", &Plan::bytes)
      .def("explain", [](const Plan& plan, ReportFormat format, bool measure, int threads) {
        return without_gil([&] { return plan.explain(format, {.measure = measure, .threads = threads}); });
      });
}

void bind_orders(nb::module_& module) {
  nb::class_<Slice>(module, "Slice").def_ro("label", &Slice::label).def_ro("thickness", &Slice::thickness);
  nb::class_<Order>(module, "Order").def_ro("path", &Order::path).def_ro("slices", &Order::slices);
  nb::class_<OrderCost>(module, "OrderCost")
      .def_ro("log10_flops", &OrderCost::log10_flops)
      .def_ro("log2_size", &OrderCost::log2_size)
      .def_ro("overhead", &OrderCost::overhead)
      .def_ro("peak_bytes", &OrderCost::peak_bytes)
      .def_ro("seconds", &OrderCost::seconds);
}

void bind_calls(nb::module_& module) {
  module.def("einsum", &einsum, "library"_a, "call"_a, "operands"_a, "out"_a.none());
  module.def("plain_einsum", &plain_einsum, nb::arg(), nb::arg().none(), nb::arg());
  module.def("run_plainly", &run_plainly);
  module.def("choose_layout", [](const Einsum& call, const std::vector<Steps>& operands, bool is_fortran) {
    return choose_layout(call.expression(), operands, is_fortran);
  });
  module.def("run", &run);
  bind_derivatives(module);
  module.def("xla_handler", [] { return nb::capsule(reinterpret_cast<void*>(&xla::handle)); });
  module.def("describe", &describe);
  module.def("describe_constant", &describe_constant);
  module.def("compile_einsum", &compile_einsum, "call"_a, "inputs"_a, "out"_a.none(), "aliases"_a);
  module.def("compile_statements", &compile_statements);
  module.def("run_plan", &run_plan);
  module.def("find_path", &find_path);
  module.def("start_numpy", &numpy::start);
  module.def("are_row_major", &numpy::are_row_major);
  module.def("address_of", &address_of);
  module.def("empty", &empty, "shape"_a, "dtype"_a, "gpu"_a.none());
  module.def("copy_to_host", &copy_to_host);
  module.def("synchronize", [](std::string_view device) { without_gil([&] { synchronize(parse_device(device)); }); });
  module.def("version", &version);
}

}  // namespace
}  // namespace ricci::python

NB_MODULE(_native, module) {
  nanobind::set_leak_warnings(false);  // The package's caches hold objects until the process ends.
  ricci::python::bind_errors(module);
  ricci::python::bind_requests(module);
  ricci::python::bind_plans(module);
  ricci::python::bind_orders(module);
  ricci::python::bind_calls(module);
  ricci::python::bind_blocks(module);
}
