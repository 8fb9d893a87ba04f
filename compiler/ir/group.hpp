#pragma once

#include <cstddef>
#include <vector>

#include "compiler/ir/kernel.hpp"
#include "compiler/ir/program.hpp"

namespace ricci::ir {

/// The definitions that will run as one kernel, in one piece. Its reductions and stores mean what a kernel's do, but it
/// reads and writes a program's tensors by their subscripts, as a definition does. So it needs no layouts yet.
struct Group {
  struct Store {
    Load element{};
    Scalar value{};  ///< In the tensor's type.
  };

  std::vector<Axis> axes{};
  std::vector<Load> loads{};
  std::vector<Reduce> reductions{};
  std::vector<Store> stores{};

  /// The program's definitions that it works out, in rising order. Only reports use them.
  std::vector<std::size_t> members{};
};

/// A program whose work is done by groups, which run in order. A definition may be in several of them. A temporary is
/// in memory only if a group stores it.
struct GroupedProgram {
  Program program{};
  std::vector<Group> groups{};
};

/// Back ends count a kernel's positions in 64 bits, and round such counts up. So all its axes may have 2^62 together.
bool has_countable_positions(const Group& group);

/// The group that has only this definition of the program.
Group group_of(const Program& program, std::size_t definition);

/// The program with a group for each definition.
GroupedProgram group_singly(Program program);

/// The loads of a group, and then the elements that it stores.
std::vector<Load> accesses_of(const Group& group);

bool writes(const Group& group, TensorId tensor);

/// The same work with only the axes, loads and reductions that its stores need, and each of them once. Subscripts lose
/// the axes of extent 1. A reduction may read a later one in `group`, but not in the result.
Group compact(const Group& group);

}  // namespace ricci::ir
