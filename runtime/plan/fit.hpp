#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include "ricci/tensor.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// Normalised specs: those of some tensors, or a list of them.
class SpecList {
 public:
  SpecList(std::span<const Tensor> tensors = {}) : tensors_(tensors) {}
  SpecList(const std::vector<Spec>& specs) : specs_(specs) {}

  std::size_t size() const { return tensors_.size() + specs_.size(); }
  const Spec& operator[](std::size_t index) const;

 private:
  std::span<const Tensor> tensors_;
  std::span<const Spec> specs_;
};

/// Shows that tensors fit a recipe, and holds the sizes that follow from them. It allocates nothing unless it fails,
/// or there are over a hundred parameters and slots.
class Fit {
 public:
  /// Throws, naming the cause, unless they fit. The last outputs may be left out.
  Fit(const Recipe& recipe, SpecList inputs, SpecList outputs);

  std::span<const std::int64_t> extents() const { return extents_; }
  std::span<const std::int64_t> slot_offsets() const { return slot_offsets_; }
  std::size_t workspace_bytes() const { return workspace_bytes_; }

  /// Whether dynamic extents leave no output with an element. Nothing may then be launched.
  bool is_idle() const { return is_idle_; }

  /// The specs of all the outputs.
  std::vector<Spec> outputs() const;

 private:
  struct Side;

  void learn_extents(const Side& side);
  void check_extents() const;
  void check_spec(const Side& side, std::size_t index) const;
  void check_grids() const;
  void lay_out_slots();

  const Recipe& recipe_;
  std::array<std::byte, 1024> stack_;
  std::pmr::monotonic_buffer_resource memory_{stack_.data(), stack_.size()};
  std::pmr::vector<std::int64_t> extents_{&memory_};
  std::pmr::vector<std::int64_t> slot_offsets_{&memory_};
  std::size_t workspace_bytes_;
  bool is_idle_ = false;
};

/// The specs with no dynamic axes, as they are for these values of the parameters. There are no layouts if they have
/// none.
std::vector<Spec> specs_at(std::vector<Spec> specs, std::span<const compiler::Layout> layouts,
                           std::span<const std::int64_t> extents);

/// "axis 1 of A": the first axis that has the parameter in its extent.
std::string describe_parameter(const Recipe& recipe, std::size_t parameter);

}  // namespace ricci::runtime
