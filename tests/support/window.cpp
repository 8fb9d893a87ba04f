#include "tests/support/window.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>

#include "compiler/ir/layout.hpp"

namespace ricci::test {
namespace {

Window whole_window(const ir::Tensor& tensor) { return {Shape(tensor.shape.size()), ir::values_of(tensor.shape)}; }

/// Grows a window, if there is one yet, to hold another.
void cover(std::optional<Window>& window, const Window& other) {
  if (!window) window = other;
  for (std::size_t axis = 0; axis < other.start.size(); ++axis) {
    const std::int64_t end = std::max(window->start[axis] + window->shape[axis], other.start[axis] + other.shape[axis]);
    window->start[axis] = std::min(window->start[axis], other.start[axis]);
    window->shape[axis] = end - window->start[axis];
  }
}

/// Has a definition's positions count from the start of its result's window, and end with it.
void narrow_definition(ir::Definition& definition, const Window& window) {
  const auto shift = [&](ir::Subscript& subscript) {
    for (const auto& [axis, coefficient] : subscript.terms) {
      if (axis < definition.rank) subscript.constant += coefficient * window.start[axis];
    }
  };
  for (ir::AxisId axis = 0; axis < definition.rank; ++axis) definition.axes[axis].extent = window.shape[axis];
  for (ir::Load& load : definition.loads) std::ranges::for_each(load.subscripts, shift);
  definition.body = transform(std::move(definition.body), [&](ir::Scalar node) {
    if (auto* position = std::get_if<ir::Position>(&node.node)) shift(position->subscript);
    return node;
  });
}

Window reach_of(const ir::Definition& definition, const ir::Load& load) {
  Window window;
  for (const ir::Subscript& subscript : load.subscripts) {
    std::int64_t& start = window.start.emplace_back(subscript.constant);
    std::int64_t& length = window.shape.emplace_back(1);
    for (const auto& [axis, coefficient] : subscript.terms) {
      const std::int64_t span = coefficient * std::max<std::int64_t>(definition.axes[axis].extent.value - 1, 0);
      start += std::min<std::int64_t>(span, 0);
      length += std::abs(span);
    }
  }
  return window;
}

/// A guarded load may read any element of its tensor.
void cover_loads(const ir::Program& program, const ir::Definition& definition,
                 std::vector<std::optional<Window>>& windows) {
  for_each_node(definition.body, [&](const ir::Scalar& node) {
    if (!load_of(node)) return;
    const ir::Load& load = definition.loads[*load_of(node)];
    const bool is_guarded = std::holds_alternative<ir::GuardedLoad>(node.node);
    cover(windows[load.tensor], is_guarded ? whole_window(program.tensors[load.tensor]) : reach_of(definition, load));
  });
}

}  // namespace

std::vector<reference::Operand> CroppedProgram::view_inputs(std::vector<reference::Operand> inputs) const {
  for (ir::TensorId id = 0; id < windows.size(); ++id) {
    const ir::Tensor& tensor = program.tensors[id];
    if (tensor.role == ir::Role::input) inputs[tensor.position] = view_through(windows[id], inputs[tensor.position]);
  }
  return inputs;
}

CroppedProgram crop(ir::Program program, ir::TensorId output, const Window& window) {
  std::vector<std::optional<Window>> needed(program.tensors.size());
  needed[output] = window;
  for (ir::Definition& definition : std::views::reverse(program.definitions)) {
    std::optional<Window>& result = needed[definition.result];
    if (!result) continue;
    if (definition.placement.empty()) {
      narrow_definition(definition, *result);
    } else {
      result = whole_window(program.tensors[definition.result]);
      if (definition.base) needed[*definition.base] = result;
    }
    cover_loads(program, definition, needed);
  }
  std::erase_if(program.definitions, [&](const ir::Definition& definition) { return !needed[definition.result]; });

  std::vector<Window> windows;
  for (ir::TensorId id = 0; id < needed.size(); ++id) {
    std::vector<ir::Extent>& shape = program.tensors[id].shape;
    const Window& own = windows.emplace_back(needed[id].value_or(Window{Shape(shape.size()), Shape(shape.size())}));
    shape.assign(own.shape.begin(), own.shape.end());
  }
  for (ir::Definition& definition : program.definitions) {
    for (auto& [tensor, subscripts] : definition.loads) {
      for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
        subscripts[axis].constant -= windows[tensor].start[axis];
      }
    }
  }
  return {std::move(program), std::move(windows)};
}

std::int64_t count_terms(const ir::Program& program) {
  std::int64_t terms = 0;
  for (const ir::Definition& definition : program.definitions) {
    std::int64_t positions = 1;
    for (const ir::Axis& axis : definition.axes) positions *= axis.extent.value;
    terms += positions;
  }
  return terms;
}

Shape affordable_shape(const ir::Program& program, ir::TensorId output, std::int64_t terms, Random& random) {
  const auto cost_of = [&](const Window& window) { return count_terms(crop(program, output, window).program); };
  Window window = whole_window(program.tensors[output]);
  std::vector<std::size_t> axes(window.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  for (std::int64_t cost = cost_of(window); cost > terms && !axes.empty();) {
    const std::size_t axis = random.pick(axes);
    Window halved = window;
    halved.shape[axis] -= halved.shape[axis] / 2;
    if (const std::int64_t less = cost_of(halved); 5 * less < 4 * cost) {
      window = std::move(halved);
      cost = less;
    } else {
      std::erase(axes, axis);
    }
  }
  return window.shape;
}

Window window_around(const Shape& position, const Shape& sides, const Shape& tensor) {
  Window window{.shape = sides};
  for (std::size_t axis = 0; axis < sides.size(); ++axis) {
    window.start.push_back(std::clamp<std::int64_t>(position[axis] - sides[axis] / 2, 0, tensor[axis] - sides[axis]));
  }
  return window;
}

reference::Operand view_through(const Window& window, const reference::Operand& tensor) {
  const Strides strides = ir::strides_of(tensor.spec);
  const std::int64_t offset = std::inner_product(strides.begin(), strides.end(), window.start.begin(), std::int64_t{0});
  const auto bytes = static_cast<std::int64_t>(size_of(tensor.spec.dtype));
  return {{tensor.spec.dtype, window.shape, strides}, static_cast<const std::byte*>(tensor.data) + offset * bytes};
}

}  // namespace ricci::test
