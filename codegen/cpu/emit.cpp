#include "codegen/cpu/emit.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include "codegen/cpu/control.hpp"
#include "codegen/cpu/evaluator.hpp"
#include "codegen/cpu/tiling.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cpu {
namespace {

/// Emits the loops around a kernel's stores.
class Emitter {
 public:
  Emitter(Builder& builder, const Graph& graph, const Schedule& schedule, llvm::Value* arguments)
      : builder_(builder),
        graph_(graph),
        schedule_(schedule),
        tiling_(builder, graph, schedule.tile, arguments),
        evaluator_(builder, graph, schedule, tiling_),
        stored_(stored_values(graph)) {}

  void emit_task(llvm::Value* task) {
    split_task(task);
    Place place = tiling_.outside();
    emit_shared(place, 0);
  }

 private:
  using Inside = llvm::function_ref<void(Place&)>;

  /// Finds the task's tiles of each shared axis.
  void split_task(llvm::Value* task) {
    ranges_.resize(schedule_.shared.size());
    for (std::size_t level = ranges_.size(); level-- > 0;) {
      const Range all = tiling_.tiles(schedule_.shared[level]);
      const std::int64_t tiles = tile_count(graph_.kernel, schedule_.tile, schedule_.shared[level]);
      const std::size_t cut = schedule_.cut_level;
      const std::int64_t run_tiles = level > cut ? tiles : level == cut ? schedule_.run_tiles : 1;
      llvm::Value* runs = builder_.getInt64(divide_up(tiles, run_tiles));
      llvm::Value* run = builder_.getInt64(0);
      if (run_tiles < tiles) {
        run = builder_.CreateURem(task, runs);
        task = builder_.CreateUDiv(task, runs);
      }
      if (!all.is_dynamic()) {
        ranges_[level] = piece(builder_, run, run_tiles, all);
        continue;
      }
      // There are as many runs as for the typical extent, and they share the tiles evenly.
      const auto start_of = [&](llvm::Value* each) {
        return builder_.CreateUDiv(builder_.CreateMul(each, all.end), runs);
      };
      ranges_[level] = Range::dynamic(start_of(run), start_of(builder_.CreateAdd(run, builder_.getInt64(1))));
    }
  }

  void emit_loop(const Place& place, ir::AxisId axis, const Range& tiles, Inside inside) {
    loop(builder_, tiles, [&](llvm::Value* tile) {
      const auto descend = [&](bool whole) {
        Place inner = tiling_.enter(place, axis, tile, whole);
        inside(inner);
      };
      if (tiling_.has_edge(axis)) {
        branch(builder_, builder_.CreateICmpSLT(tile, tiling_.edges(axis).begin), descend);
      } else {
        descend(true);
      }
    });
  }

  void emit_shared(Place& place, std::size_t level) {
    if (level == schedule_.shared.size()) {
      for (std::size_t nest = 0; nest < graph_.nests.size(); ++nest) emit_nest(place, nest, 0);
      return;
    }
    evaluator_.hoist(place, stored_);
    emit_loop(place, schedule_.shared[level], ranges_[level], [&](Place& inner) { emit_shared(inner, level + 1); });
  }

  void emit_nest(Place& place, std::size_t nest, std::size_t level) {
    const Order& order = schedule_.nests[nest];
    if (level == order.size()) {
      emit_stores(place, graph_.nests[nest]);
      return;
    }
    evaluator_.hoist(place, graph_.nests[nest].values);
    emit_loop(place, order[level], tiling_.tiles(order[level]),
              [&](Place& inner) { emit_nest(inner, nest, level + 1); });
  }

  /// Every value is formed before any is written, since a kernel may read the elements that it replaces.
  void emit_stores(Place& place, const Nest& nest) {
    const std::vector<Point> points = tiling_.points(place, nest.axes);
    const std::vector<Values> values = evaluator_.evaluate(place, nest, points, tiling_.lanes(place, nest.axes));
    for (std::size_t index = 0; index < values.size(); ++index) {
      const std::size_t access = graph_.kernel.loads.size() + nest.stores[index];
      for (std::size_t point = 0; point < points.size(); ++point) {
        store(builder_, tiling_.elements(place, access, points[point], nest.axes), values[index][point]);
      }
    }
  }

  Builder& builder_;
  const Graph& graph_;
  const Schedule& schedule_;
  Tiling tiling_;
  Evaluator evaluator_;
  std::vector<NodeId> stored_;
  std::vector<Range> ranges_;  ///< For each shared level.
};

}  // namespace

std::string emit(const Graph& graph, const Schedule& schedule, std::string_view name) {
  llvm::LLVMContext context;
  llvm::Module unit("ricci", context);
  Builder builder(context);
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), builder.getInt64Ty()}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, unit);
  function->setDoesNotThrow();
  function->getArg(0)->setName("arguments");
  function->getArg(1)->setName("task");

  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", function));
  Emitter(builder, graph, schedule, function->getArg(0)).emit_task(function->getArg(1));
  builder.CreateRetVoid();

  std::string text;
  llvm::raw_string_ostream(text) << unit;
  return text;
}

}  // namespace ricci::cpu
