#include "codegen/cpu/emit.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <ranges>

#include "codegen/cpu/control.hpp"
#include "codegen/cpu/value.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/overloaded.hpp"

namespace ricci::cpu {
namespace {

/// A position within a tile, on every axis. It is 0 on the vector axis.
using Point = std::vector<std::int64_t>;

/// Where the code being emitted stands in the loop nest.
struct Place {
  std::vector<llvm::Value*> pointers{};  ///< At the tile's first position: one for each load, then for each store.
  std::vector<std::int64_t> widths{};    ///< Of this tile; 1 on the axes whose loops lie further in.
  unsigned lanes = 1;
};

unsigned lanes_for(std::int64_t width) { return std::bit_ceil(static_cast<unsigned>(width)); }

/// Emits the body of a routine. An axis that its tile does not divide gets a second, narrower copy of the code inside
/// it, so no access needs a mask or a test.
class Emitter {
 public:
  Emitter(Builder& builder, const ir::Kernel& kernel, const Schedule& schedule)
      : builder_(builder), kernel_(kernel), schedule_(schedule), tile_(schedule.tile), accesses_(kernel.loads) {
    for (const ir::Store& store : kernel.stores) accesses_.push_back(store.access);
  }

  void emit_task(llvm::Value* arguments, llvm::Value* task) {
    Place origin{.widths = Point(kernel_.axes.size(), 1)};
    for (const ir::Access& access : accesses_) {
      llvm::Value* slot = builder_.CreateConstGEP1_64(builder_.getPtrTy(), arguments, access.buffer);
      llvm::Value* buffer = builder_.CreateLoad(builder_.getPtrTy(), slot, "buffer");
      origin.pointers.push_back(advance(builder_, buffer, type_of(access), number(1), access.offset.constant));
    }
    const auto [begin, end] = piece(task, schedule_.task_runs, schedule_.runs);
    loop(builder_, begin, end, [&](llvm::Value* run) { emit_parallel(origin, 0, split_run(run)); });
  }

 private:
  llvm::Value* number(std::int64_t value) { return builder_.getInt64(value); }
  DType type_of(const ir::Access& access) const { return kernel_.buffers[access.buffer].type; }
  std::int64_t whole_tiles(ir::AxisId axis) const { return kernel_.axes[axis].value / tile_.widths[axis]; }
  std::int64_t edge_width(ir::AxisId axis) const { return kernel_.axes[axis].value % tile_.widths[axis]; }

  /// The bounds of one piece, when `count` things are cut into pieces of `size`.
  std::pair<llvm::Value*, llvm::Value*> piece(llvm::Value* index, std::int64_t size, std::int64_t count) {
    if (size >= count) return {number(0), number(count)};
    llvm::Value* begin = builder_.CreateNSWMul(index, number(size));
    llvm::Value* end = builder_.CreateNSWAdd(begin, number(size));
    return {begin, builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, end, number(count))};
  }

  /// A run's tile on each parallel axis but the innermost, and its place among the runs of that one.
  std::vector<llvm::Value*> split_run(llvm::Value* run) {
    std::vector<llvm::Value*> indices(kernel_.axes.size(), number(0));
    for (const ir::AxisId axis : std::views::reverse(schedule_.order)) {
      const std::int64_t count =
          divide_up(tile_count(kernel_, tile_, axis), axis == schedule_.order.back() ? schedule_.run_tiles : 1);
      if (count == 1) continue;
      indices[axis] = builder_.CreateURem(run, number(count));
      run = builder_.CreateUDiv(run, number(count));
    }
    return indices;
  }

  Place enter(Place place, ir::AxisId axis, llvm::Value* tile, std::int64_t width) {
    for (std::size_t index = 0; index < accesses_.size(); ++index) {
      const std::int64_t stride = accesses_[index].offset.coefficients[axis] * tile_.widths[axis];
      place.pointers[index] = advance(builder_, place.pointers[index], type_of(accesses_[index]), tile, stride);
    }
    place.widths[axis] = width;
    return place;
  }

  void emit_parallel(const Place& place, std::size_t level, const std::vector<llvm::Value*>& indices) {
    if (level == schedule_.order.size()) {
      emit_tile(place);
      return;
    }
    const ir::AxisId axis = schedule_.order[level];
    const auto visit = [&](llvm::Value* tile) {
      const auto descend = [&](bool whole) {
        emit_parallel(enter(place, axis, tile, whole ? tile_.widths[axis] : edge_width(axis)), level + 1, indices);
      };
      if (edge_width(axis) == 0) {
        descend(true);
      } else {
        branch(builder_, builder_.CreateICmpNE(tile, number(whole_tiles(axis))), descend);
      }
    };
    if (axis == schedule_.order.back()) {
      const auto [begin, end] = piece(indices[axis], schedule_.run_tiles, tile_count(kernel_, tile_, axis));
      loop(builder_, begin, end, visit);
    } else {
      visit(indices[axis]);
    }
  }

  void emit_tile(Place place) {
    place.lanes = lanes_for(place.widths[tile_.vector_axis]);
    list_points(place);
    reduced_.clear();
    for (std::size_t stage = 0; stage < kernel_.stages.size(); ++stage) reduced_.push_back(emit_stage(place, stage));

    // Every value is formed before any is written, since a kernel may read the elements that it replaces.
    std::vector<Values> values;
    values.reserve(kernel_.stores.size());
    for (const ir::Store& store : kernel_.stores) values.push_back(evaluate_tile(store.value, place));
    for (std::size_t index = 0; index < values.size(); ++index) {
      for (std::size_t point = 0; point < points_.size(); ++point) {
        store(builder_, elements(place, kernel_.loads.size() + index, point), values[index][point]);
      }
    }
  }

  void list_points(const Place& place) {
    points_ = {Point(place.widths.size(), 0)};
    for (const ir::AxisId axis : schedule_.order) {
      if (axis == tile_.vector_axis) continue;
      for (Point point : std::vector(points_)) {
        while (++point[axis] < place.widths[axis]) points_.push_back(point);
      }
    }
  }

  Values emit_stage(Place place, std::size_t index) {
    const ir::Stage& stage = kernel_.stages[index];
    const bool across_lanes = std::ranges::count(stage.axes, tile_.vector_axis) > 0;
    if (across_lanes) place.lanes = lanes_for(tile_.widths[tile_.vector_axis]);
    Values totals = emit_reduced(place, index, 0, identities(stage, place));
    if (across_lanes) {
      for (Value& total : totals) total = combine_lanes(stage, total);
    }
    return totals;
  }

  /// Adds to `totals` the terms that the stage's loops reach from `level` inwards.
  Values emit_reduced(const Place& place, std::size_t index, std::size_t level, Values totals) {
    const ir::Stage& stage = kernel_.stages[index];
    const StageLoops& loops = schedule_.stages[index];
    if (level == loops.order.size()) return accumulate(stage, place, totals);

    const ir::AxisId axis = loops.order[level];
    const auto visit = [&](llvm::Value* tile, Values carried) {
      return emit_reduced(enter(place, axis, tile, tile_.widths[axis]), index, level + 1, std::move(carried));
    };
    const std::int64_t tiles = whole_tiles(axis);
    if (axis == loops.blocked_axis) {
      const auto add_block = [&](llvm::Value* block, const Values& carried) {
        const auto [begin, end] = piece(block, loops.block_tiles, tiles);
        return combine(stage, carried, loop(builder_, begin, end, identities(stage, place), visit));
      };
      totals = loop(builder_, number(0), number(divide_up(tiles, loops.block_tiles)), std::move(totals), add_block);
    } else {
      totals = loop(builder_, number(0), number(tiles), std::move(totals), visit);
    }
    if (edge_width(axis) == 0) return totals;
    return emit_reduced(enter(place, axis, number(tiles), edge_width(axis)), index, level + 1, std::move(totals));
  }

  Values accumulate(const ir::Stage& stage, const Place& place, const Values& totals) {
    Values results = combine(stage, totals, evaluate_tile(stage.body, place));
    const auto width = static_cast<int>(place.widths[tile_.vector_axis]);
    const auto lanes = static_cast<int>(place.lanes);
    if (width == lanes || std::ranges::count(stage.axes, tile_.vector_axis) == 0) return results;
    // The lanes past the end of a reduced axis keep their totals.
    std::vector<int> picks(place.lanes);
    for (int lane = 0; lane < lanes; ++lane) picks[lane] = lane < width ? lane : lanes + lane;
    for (std::size_t point = 0; point < totals.size(); ++point) {
      results[point] = shuffle(builder_, results[point], totals[point], picks);
    }
    return results;
  }

  Values identities(const ir::Stage& stage, const Place& place) {
    return evaluate_tile(ir::identity(stage.combiner, stage.body.type), place);
  }

  Values combine(const ir::Stage& stage, Values left, const Values& right) {
    for (std::size_t point = 0; point < left.size(); ++point) {
      left[point] = apply(builder_, stage.combiner, stage.body.type, Values{left[point], right[point]});
    }
    return left;
  }

  Value combine_lanes(const ir::Stage& stage, Value value) {
    std::vector<int> lanes(lanes_of(value));
    std::iota(lanes.begin(), lanes.end(), 0);
    for (std::size_t half = lanes.size() / 2; half > 0; half /= 2) {
      const Values halves{shuffle(builder_, value, value, llvm::ArrayRef(lanes).slice(0, half)),
                          shuffle(builder_, value, value, llvm::ArrayRef(lanes).slice(half, half))};
      value = apply(builder_, stage.combiner, stage.body.type, halves);
    }
    return value;
  }

  /// The expression at each point of the tile. Points that read the same elements share one load.
  Values evaluate_tile(const ir::Scalar& scalar, const Place& place) {
    loaded_.clear();
    Values values;
    for (std::size_t point = 0; point < points_.size(); ++point) values.push_back(evaluate(scalar, place, point));
    return values;
  }

  Value evaluate(const ir::Scalar& scalar, const Place& place, std::size_t point) {
    const Overloaded visitor{
        [&](const ir::Constant& node) { return constant(builder_, node, scalar.type, place.lanes); },
        [&](const ir::Loaded& node) {
          Value& value = loaded_[{node.load, offset_of(node.load, point)}];
          if (value.empty()) value = load(builder_, elements(place, node.load, point), place.lanes);
          return value;
        },
        [&](const ir::Reduced& node) {
          const Value& total = reduced_[node.stage][point];
          return lanes_of(total) == place.lanes ? total : shuffle(builder_, total, total, std::vector(place.lanes, 0));
        },
        [](const auto&) -> Value { fail(ErrorKind::internal, "the CPU takes only plain loads"); },
        [&](const ir::Call& node) {
          Values arguments;
          for (const ir::Scalar& argument : node.arguments) arguments.push_back(evaluate(argument, place, point));
          if (node.function != ir::Function::cast) return apply(builder_, node.function, scalar.type, arguments);
          return cast(builder_, arguments[0], node.arguments[0].type, scalar.type);
        }};
    return std::visit(visitor, scalar.node);
  }

  std::int64_t offset_of(std::size_t access, std::size_t point) const {
    const std::vector<std::int64_t>& strides = accesses_[access].offset.coefficients;
    return std::inner_product(strides.begin(), strides.end(), points_[point].begin(), std::int64_t{0});
  }

  /// What an access touches along the vector axis, from one point of the tile.
  Elements elements(const Place& place, std::size_t index, std::size_t point) {
    const ir::Access& access = accesses_[index];
    const ir::Buffer& buffer = kernel_.buffers[access.buffer];
    return {.type = buffer.type,
            .pointer = advance(builder_, place.pointers[index], buffer.type, number(1), offset_of(index, point)),
            .alignment = std::min(buffer.alignment, size_of(ir::part_type(buffer.type))),
            .stride = access.offset.coefficients[tile_.vector_axis],
            .count = static_cast<unsigned>(place.widths[tile_.vector_axis])};
  }

  Builder& builder_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  const Tile& tile_;
  std::vector<ir::Access> accesses_;  ///< The loads, then the stores.

  // Of the tile being emitted.
  std::vector<Point> points_;
  std::vector<Values> reduced_;                                   ///< By stage and point.
  std::map<std::pair<std::size_t, std::int64_t>, Value> loaded_;  ///< By load and offset.
};

}  // namespace

std::string emit(const ir::Kernel& kernel, const Schedule& schedule, std::string_view name) {
  llvm::LLVMContext context;
  llvm::Module unit("ricci", context);
  Builder builder(context);
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), builder.getInt64Ty()}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, unit);
  function->setDoesNotThrow();
  function->getArg(0)->setName("arguments");
  function->getArg(1)->setName("task");

  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", function));
  Emitter(builder, kernel, schedule).emit_task(function->getArg(0), function->getArg(1));
  builder.CreateRetVoid();

  std::string text;
  llvm::raw_string_ostream(text) << unit;
  return text;
}

}  // namespace ricci::cpu
