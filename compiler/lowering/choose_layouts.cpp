#include "compiler/lowering/choose_layouts.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <ranges>
#include <span>

#include "compiler/ir/rewrite.hpp"

namespace ricci::compiler {
namespace {

/// Stands for an axis that the temporary does not have.
constexpr std::size_t foreign = SIZE_MAX;

/// A tensor that already has a layout, and that some group touches together with the temporary.
struct Neighbour {
  double bytes = 0;
  std::vector<std::size_t> axes{};  ///< Outermost first, each given as the temporary's axis that runs along with it.
};

/// The temporary's axis whose subscript is just this axis of the group.
std::size_t axis_along(const ir::Load& temporary, ir::AxisId axis) {
  for (std::size_t own = 0; own < temporary.subscripts.size(); ++own) {
    const std::vector<ir::Subscript::Term>& terms = temporary.subscripts[own].terms;
    if (terms.size() == 1 && terms.front().axis == axis) return own;
  }
  return foreign;
}

Neighbour neighbour_of(const ir::Program& program, const ir::Group& group, const ir::Load& neighbour,
                       const ir::Load& temporary) {
  const ir::Affine offset = offset_of(program, group.axes.size(), neighbour);
  std::vector<ir::AxisId> axes = varying_axes(neighbour);
  std::ranges::stable_sort(axes, std::greater(), [&](ir::AxisId axis) { return std::abs(offset.coefficients[axis]); });
  Neighbour described{static_cast<double>(size_of(program.tensors[neighbour.tensor].type))};
  for (const ir::AxisId axis : axes) {
    described.bytes *= static_cast<double>(group.axes[axis].extent.value);
    described.axes.push_back(axis_along(temporary, axis));
  }
  return described;
}

/// The neighbours in the groups that write or read the temporary, largest first.
std::vector<Neighbour> neighbours_of(const ir::Program& program, ir::TensorId temporary,
                                     std::span<const ir::Group* const> users) {
  std::vector<Neighbour> neighbours;
  for (const ir::Group* group : users) {
    const std::vector<ir::Load> accesses = accesses_of(*group);
    const ir::Load& own = *std::ranges::find(accesses, temporary, &ir::Load::tensor);
    for (const ir::Load& access : accesses) {
      if (access.tensor == temporary || program.tensors[access.tensor].strides.empty()) continue;
      neighbours.push_back(neighbour_of(program, *group, access, own));
    }
  }
  std::ranges::stable_sort(neighbours, std::greater(), &Neighbour::bytes);
  return neighbours;
}

/// Orders `axes`, outermost first. Those that the first neighbour has keep its order. The rest, ordered by the other
/// neighbours, stay together in the place of its innermost axis that the temporary lacks, or else go outermost: either
/// way they break none of its runs.
std::vector<std::size_t> arrange(std::vector<std::size_t> axes, std::span<const Neighbour> neighbours) {
  if (neighbours.empty()) return axes;
  std::vector<std::size_t> order;
  std::ptrdiff_t gap = 0;
  for (const std::size_t axis : neighbours.front().axes) {
    if (std::erase(axes, axis) > 0) {
      order.push_back(axis);
    } else {
      gap = std::ssize(order);
    }
  }
  const std::vector<std::size_t> rest = arrange(std::move(axes), neighbours.subspan(1));
  order.insert(order.begin() + gap, rest.begin(), rest.end());
  return order;
}

std::vector<ir::Size> dense_strides(const std::vector<ir::Extent>& shape, const std::vector<std::size_t>& order) {
  std::vector<ir::Size> strides(shape.size());
  ir::Size stride = 1;
  for (const std::size_t axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride = stride * shape[axis];
  }
  return strides;
}

}  // namespace

ir::GroupedProgram choose_layouts(ir::GroupedProgram grouped) {
  ir::Program& program = grouped.program;
  std::vector<std::vector<const ir::Group*>> users(program.tensors.size());
  std::vector<ir::TensorId> temporaries;
  for (const ir::Group& group : grouped.groups) {
    for (const ir::Load& access : accesses_of(group)) {
      std::vector<const ir::Group*>& known = users[access.tensor];
      if (known.empty() && program.tensors[access.tensor].role == ir::Role::temporary) {
        temporaries.push_back(access.tensor);
      }
      if (known.empty() || known.back() != &group) known.push_back(&group);
    }
  }
  const auto choose = [&](ir::TensorId temporary) {
    ir::Tensor& tensor = program.tensors[temporary];
    std::vector<std::size_t> axes(tensor.shape.size());
    std::iota(axes.begin(), axes.end(), std::size_t{0});
    tensor.strides = dense_strides(tensor.shape, arrange(axes, neighbours_of(program, temporary, users[temporary])));
  };
  // Going forwards carries the inputs' layouts along. Going back lets each temporary follow a larger, later one.
  std::ranges::for_each(temporaries, choose);
  std::ranges::for_each(std::views::reverse(temporaries), choose);
  return grouped;
}

}  // namespace ricci::compiler
