// What the planner knows of a shape-free kernel. All of it is plain data, since it is stored with the kernels.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "compiler/ir/types.hpp"
#include "compiler/shape_free/fold.hpp"

namespace ricci::shape_free {

/// The types that shape-free kernels read and write.
inline constexpr std::array types = {DType::f16, DType::bf16, DType::f32, DType::f64, DType::c64, DType::c128};

enum class Operation : std::uint8_t {
  clear,    ///< Stores zeros.
  copy,     ///< Stores the left factor.
  sum,      ///< Sums the left factor.
  product,  ///< Sums the product of both.
};

constexpr std::size_t number_of_kind(Operation operation, DType input, DType output) {
  constexpr std::size_t count = ir::type_table.size();
  return (static_cast<std::size_t>(operation) * count + static_cast<std::size_t>(input)) * count +
         static_cast<std::size_t>(output);
}

/// What a kernel asks of a tensor along one of its axes.
enum class Stride : std::uint8_t {
  none,       ///< It does not vary.
  unit,       ///< Its elements are neighbours.
  linear,     ///< They are evenly spaced.
  folded,     ///< Nothing.
  vectors,    ///< They are neighbours within each group of the axis's `multiple`.
  broadcast,  ///< It does not vary within each such group.
};

constexpr bool has_fold(Stride stride) { return stride >= Stride::folded; }

struct FormAxis {
  std::array<Stride, 3> strides{};
  bool is_summed = false;
  std::int64_t multiple = 1;  ///< Of its extent.
  std::int64_t longest = INT64_MAX;
  std::int64_t tile = 1;     ///< The positions of one block, or of one cache tile.
  std::int64_t granule = 1;  ///< The time of an extent is that of the next multiple of this.
};

/// The seconds that one core, or one multiprocessor, spends.
struct Pace {
  double position = 0;
  std::array<double, 3> element{};  ///< On each element of each tensor, whenever a tile takes it.
  double line = 0;                  ///< On each 128 bytes that such elements are scattered over.
  double step = 0;                  ///< On each tile, along the sum too.
  double latency = 0;               ///< On each granule of a sum, however few tiles it has.
  double tiles_together = 1;        ///< It needs that many to reach those figures.
};

inline constexpr std::size_t most_axes = 4;

/// The steps that a kernel can do.
struct Form {
  Operation operation = Operation::product;
  DType input = DType::f32;
  DType output = DType::f32;

  /// Each in turn takes what it can of a step's digits.
  std::array<FormAxis, most_axes> axes{};
  std::size_t rank = 0;
  std::size_t lane_axis = 0;  ///< The one along which neighbouring lanes or threads lie.

  /// In bytes, of each tensor's address and of its steps from one run of neighbours to the next.
  PerTensor alignments{};
  bool uses_tma = false;  ///< Then the factors' strides must be positive.
  Pace pace{};

  std::size_t kind() const { return number_of_kind(operation, input, output); }
};

/// The characters that stand for each `Stride`.
inline constexpr std::string_view stride_letters = "-1sfvb";

/// "product of f32 to f32, ff- fff".
std::string to_string(const Form& form);

/// The parameters of a form's kernel: for each axis its extent, and then a stride or a fold for each tensor.
using Parameters = std::array<std::int64_t, 4 * most_axes>;
constexpr std::size_t extent_parameter(std::size_t axis) { return 4 * axis; }
constexpr std::size_t stride_parameter(std::size_t axis, std::size_t tensor) { return 4 * axis + 1 + tensor; }

struct Machine {
  double processors = 1;  ///< Cores or multiprocessors.
  double launch_seconds = 0;
  double wake_seconds = 0;  ///< If positive, what a launch pays to have more than one processor.
  double bytes_per_second = 1;
  bool has_reciprocals = false;  ///< In the lists of folds.
};

/// The kernels of one target.
class Catalog {
 public:
  /// They are in the order of their kinds. Within each, the first can do any step of that kind.
  Catalog(std::span<const Form> all, const Machine& runs_them);

  std::span<const Form> of_kind(Operation operation, DType input, DType output) const {
    const std::size_t kind = number_of_kind(operation, input, output);
    return forms.subspan(starts_[kind], starts_[kind + 1] - starts_[kind]);
  }

  std::span<const Form> forms;
  Machine machine;

 private:
  std::array<std::uint16_t,
             number_of_kind(Operation::product, ir::type_table.back().type, ir::type_table.back().type) + 2>
      starts_{};
};

}  // namespace ricci::shape_free
