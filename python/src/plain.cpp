#include "python/src/plain.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <span>
#include "python/src/calls.hpp"
#include "python/src/exchange.hpp"
#include "python/src/gil.hpp"
#include "python/src/layout.hpp"
#include "python/src/numpy.hpp"

namespace ricci::python {
namespace {

namespace nb = nanobind;

/// Views of arrays that the call's arguments keep alive.
struct Inputs {
  std::vector<Tensor> tensors;
  bool are_row_major = true;

  explicit Inputs(std::size_t most) { tensors.reserve(most); }

  bool add(nb::handle array) {
    std::optional<Tensor> tensor = numpy::view_of(array, false);
    if (!tensor) return false;
    tensors.push_back(std::move(*tensor));
    are_row_major = are_row_major && numpy::is_row_major(array);
    return true;
  }

  bool add_all(const nb::tuple& arrays) {
    return std::ranges::all_of(std::span(PySequence_Fast_ITEMS(arrays.ptr()), arrays.size()),
                               [&](PyObject* array) { return add(array); });
  }
};

bool read_labels(nb::handle list, LabelLists::Term& term) {
  if (!PyList_CheckExact(list.ptr()) && !PyTuple_CheckExact(list.ptr())) return false;
  term.resize(PySequence_Fast_GET_SIZE(list.ptr()));
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    PyObject* label = PySequence_Fast_GET_ITEM(list.ptr(), axis);
    int overflow = 0;
    term[axis] = PyLong_CheckExact(label) ? PyLong_AsLongLongAndOverflow(label, &overflow) : -1;
    if (term[axis] < 0) return false;
  }
  return true;
}

/// `operand, labels, operand, labels, ..., [output labels]`.
bool read_interleaved(nb::handle first, const nb::tuple& arguments, LabelLists& labels, Inputs& inputs) {
  const std::size_t count = arguments.size();
  labels.inputs.resize((count + 1) / 2);
  for (std::size_t operand = 0; operand < labels.inputs.size(); ++operand) {
    if (!inputs.add(operand == 0 ? first : nb::handle(arguments[2 * operand - 1])) ||
        !read_labels(arguments[2 * operand], labels.inputs[operand])) {
      return false;
    }
  }
  return count % 2 == 1 || (count > 0 && read_labels(arguments[count - 1], labels.output.emplace()));
}

/// For an einsum of one operand. Such a result is made read-only.
bool may_be_diagonal(std::string_view text) {
  const std::string_view term = text.substr(0, text.find('-'));
  return std::ranges::any_of(term, [&](char label) { return label != '.' && std::ranges::count(term, label) > 1; });
}

/// NumPy gives a result of no axes as a scalar.
nb::object finished(const nb::object& array, const Tensor& output) {
  return output.rank() > 0 ? array : array[nb::tuple()];
}

}  // namespace

nb::object plain_einsum(nb::handle library, nb::handle first, const nb::tuple& arguments) {
  Inputs read(arguments.size());
  LabelLists labels;
  std::string_view text;
  const bool is_text = PyUnicode_CheckExact(first.ptr()) != 0;
  const bool is_plain =
      is_text ? nb::try_cast(first, text) && read.add_all(arguments) : read_interleaved(first, arguments, labels, read);
  const std::vector<Tensor>& inputs = read.tensors;
  if (!is_plain || inputs.empty() || (inputs.size() == 1 && (!is_text || may_be_diagonal(text)))) return nb::none();
  const Expression expression = is_text ? Expression(text) : Expression(labels);

  Exchange exchange(library, true);
  Options options;
  exchange.route(options);

  std::optional<Layout> layout;
  if (!read.are_row_major) {
    if (std::ranges::count(inputs, inputs.front().dtype(), &Tensor::dtype) != std::ssize(inputs)) return nb::none();
    std::vector<Steps> operands;
    operands.reserve(inputs.size());
    for (const Tensor& input : inputs) operands.emplace_back(input.shape(), input.strides());
    layout = choose_layout(expression, operands, false);
  }
  if (!layout) {
    const Tensor output = without_gil([&] { return einsum(expression, inputs, options); });
    return finished(exchange.array_of(output), output);
  }

  const nb::object array = numpy::transposed(numpy::empty(inputs.front().dtype(), layout->first), layout->second);
  const Tensor output = exchange.write(array);
  without_gil([&] { einsum_into(expression, inputs, output, options); });
  return array;
}

nb::object run_plainly(nb::handle library, const Plan& plan, const nb::tuple& arguments, const Options& options) {
  Inputs read(arguments.size());
  if (!read.add_all(arguments)) return nb::none();
  const std::vector<Tensor>& inputs = read.tensors;

  Exchange exchange(library, true);
  const std::vector<Spec> fitted = fitted_outputs(plan, inputs);
  const Tensor output = exchange.create((fitted.empty() ? plan.outputs() : fitted).front(), Device::cpu());
  without_gil([&] { plan.run(inputs, {&output, 1}, {.allocator = exchange.allocator(), .threads = options.threads}); });
  return finished(exchange.array_of(output), output);
}

}  // namespace ricci::python
