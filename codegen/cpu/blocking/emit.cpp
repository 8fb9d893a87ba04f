#include "codegen/cpu/blocking/emit.hpp"

#include <algorithm>

#include "codegen/cpu/emit/emit.hpp"
#include "codegen/cpu/emit/polling.hpp"
#include "codegen/cpu/llvm/control.hpp"
#include "codegen/cpu/llvm/record.hpp"
#include "compiler/support/overloaded.hpp"

namespace ricci::cpu::blocking {
namespace {

constexpr std::int64_t least_block_steps = 32;

/// The cache tiles are numbered, the steps of a sum fastest, and one loop runs over a task's numbers.
class Driver {
 public:
  Driver(llvm::Function* function, const ir::Kernel& kernel, const CacheTiles& cache_tiles)
      : builder_(&function->getEntryBlock()),
        kernel_(kernel),
        cache_tiles_(cache_tiles),
        record_(builder_, kernel, function->getArg(0)),
        task_(function->getArg(1)),
        local_(function->getArg(2)),
        periods_{builder_.getInt64(1)} {
    for (const ir::AxisId axis : cache_tiles.order) {
      llvm::Value* rounded_up =
          builder_.CreateAdd(record_.value_of(kernel.axes[axis]), number(cache_tiles.cache_tile[axis] - 1));
      counts_.push_back(builder_.CreateUDiv(rounded_up, number(cache_tiles.cache_tile[axis])));
      periods_.push_back(builder_.CreateMul(periods_.back(), counts_.back()));
    }
  }

  void emit(const std::vector<llvm::Function*>& functions) {
    llvm::Value* steps = periods_[cache_tiles_.stepped];
    llvm::Value* tasks = cache_tiles_.run_counts_tasks ? record_.task_count() : number(cache_tiles_.tasks);
    const auto start_of = [&](llvm::Value* task) {
      llvm::Value* passed = builder_.CreateMul(task, builder_.CreateUDiv(periods_.back(), steps));
      return builder_.CreateMul(builder_.CreateUDiv(passed, tasks), steps);
    };
    llvm::Value* first = start_of(task_);
    loop(builder_, Range::dynamic(first, start_of(builder_.CreateAdd(task_, number(1)))), [&](llvm::Value* index) {
      locate(index);
      for (const auto& [fold, table] : cache_tiles_.tables) fill(fold, table, has_moved({table.axis}, index, first));
      for (std::size_t phase = 0; phase < functions.size(); ++phase) {
        branch(builder_, is_due(cache_tiles_.phases[phase], index, first), [&](bool runs) {
          if (runs) call(cache_tiles_.phases[phase], functions[phase]);
        });
      }
    });
    builder_.CreateRetVoid();
  }

 private:
  llvm::Value* number(std::int64_t value) { return builder_.getInt64(value); }

  void locate(llvm::Value* index) {
    origins_.assign(cache_tiles_.cache_tile.size(), number(0));
    for (std::size_t level = 0; level < counts_.size(); ++level) {
      const ir::AxisId axis = cache_tiles_.order[level];
      origins_[axis] =
          builder_.CreateMul(builder_.CreateURem(index, counts_[level]), number(cache_tiles_.cache_tile[axis]));
      index = builder_.CreateUDiv(index, counts_[level]);
    }
  }

  /// A power of two near the square root of the number of steps.
  llvm::Value* block_steps() {
    llvm::Value* zeros =
        builder_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, periods_[cache_tiles_.stepped], builder_.getFalse());
    llvm::Value* half = builder_.CreateLShr(builder_.CreateSub(number(64), zeros), 1);
    llvm::Value* root = builder_.CreateShl(number(1), half);
    return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umax, root, number(least_block_steps));
  }

  /// For the phases that start and end a block of steps.
  llvm::Value* is_due_in_blocks(Phase::Kind kind, llvm::Value* index) {
    llvm::Value* step = builder_.CreateURem(index, periods_[cache_tiles_.stepped]);
    llvm::Value* length = block_steps();
    const auto starts_block = [&](llvm::Value* at) { return builder_.CreateIsNull(builder_.CreateURem(at, length)); };
    if (kind == Phase::Kind::start) return starts_block(step);
    llvm::Value* is_later_block = builder_.CreateICmpUGE(step, length);
    if (kind == Phase::Kind::save) return builder_.CreateAnd(is_later_block, starts_block(step));
    llvm::Value* next = builder_.CreateURem(builder_.CreateAdd(step, number(1)), periods_[cache_tiles_.stepped]);
    return builder_.CreateAnd(is_later_block, starts_block(next));
  }

  llvm::Value* starts_period(llvm::Value* index, std::size_t level) {
    return builder_.CreateIsNull(builder_.CreateURem(index, periods_[level]));
  }

  /// Whether this cache tile lies elsewhere on some of the axes than the one before it in the task.
  llvm::Value* has_moved(const Axes& axes, llvm::Value* index, llvm::Value* first) {
    llvm::Value* moved = builder_.CreateICmpEQ(index, first);
    for (std::size_t level = 0; level < counts_.size(); ++level) {
      if (!axes.contains(cache_tiles_.order[level])) continue;
      llvm::Value* has_several = builder_.CreateICmpUGT(counts_[level], number(1));
      moved = builder_.CreateOr(moved, builder_.CreateAnd(has_several, starts_period(index, level)));
    }
    return moved;
  }

  llvm::Value* is_due(const Phase& phase, llvm::Value* index, llvm::Value* first) {
    if (phase.kind == Phase::Kind::pack) return has_moved(phase.axes, index, first);
    if (std::ranges::count(cache_tiles_.phases, Phase::Kind::whole, &Phase::kind) == 0) {
      return is_due_in_steps(phase, index);
    }
    llvm::Value* is_one_step = builder_.CreateICmpEQ(periods_[cache_tiles_.stepped], number(1));
    if (phase.kind == Phase::Kind::whole) return is_one_step;
    return builder_.CreateAnd(builder_.CreateNot(is_one_step), is_due_in_steps(phase, index));
  }

  llvm::Value* is_due_in_steps(const Phase& phase, llvm::Value* index) {
    if (phase.kind == Phase::Kind::core) return builder_.getTrue();
    if (phase.kind == Phase::Kind::epilogue) {
      return starts_period(builder_.CreateAdd(index, number(1)), cache_tiles_.stepped);
    }
    return cache_tiles_.has_blocks ? is_due_in_blocks(phase.kind, index) : starts_period(index, cache_tiles_.stepped);
  }

  llvm::Value* address_of(const Local& local) { return advance(builder_, local_, DType::u8, number(local.offset), 1); }

  /// That of this cache tile.
  llvm::Value* length_on(ir::AxisId axis) {
    llvm::Value* left = builder_.CreateSub(record_.value_of(kernel_.axes[axis]), origins_[axis]);
    return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, left, number(cache_tiles_.cache_tile[axis]));
  }

  void fill(std::size_t fold, const Table& table, llvm::Value* is_stale) {
    branch(builder_, is_stale, [&](bool holds) {
      if (!holds) return;
      const llvm::FunctionCallee callee = builder_.GetInsertBlock()->getModule()->getOrInsertFunction(
          "ricci_unfold", builder_.getVoidTy(), builder_.getPtrTy(), builder_.getInt64Ty(), builder_.getInt64Ty(),
          builder_.getPtrTy());
      builder_
          .CreateCall(callee,
                      {record_.list_of(fold), origins_[table.axis], length_on(table.axis), address_of(table.place)})
          ->setDoesNotThrow();
    });
  }

  /// The offset of this cache tile on one axis. A phase looks up that of a fold itself, unless it lacks the axis.
  llvm::Value* offset_on(ir::AxisId axis, const ir::Size& stride) {
    if (!kernel_.is_fold(stride)) return builder_.CreateMul(origins_[axis], record_.value_of(stride));
    if (cache_tiles_.cache_tile[axis] > 1) return number(0);
    return look_up(builder_, address_of(cache_tiles_.tables.at(parameter_in(stride)).place), number(0));
  }

  llvm::Value* word_of(const Source& source) {
    const Overloaded visitor{[&](const Moved& moved) {
                               const ir::Buffer& buffer = kernel_.buffers[moved.buffer];
                               llvm::Value* word =
                                   builder_.CreateLoad(builder_.getPtrTy(), record_.address(moved.buffer));
                               for (ir::AxisId axis = 0; axis < moved.strides.size(); ++axis) {
                                 if (moved.strides[axis] == ir::Size(0)) continue;
                                 word = advance(builder_, word, buffer.type, offset_on(axis, moved.strides[axis]), 1);
                               }
                               return word;
                             },
                             [&](const Local& local) { return address_of(local); },
                             [&](const ir::Position& position) {
                               llvm::Value* sum = number(0);
                               for (const auto [axis, coefficient] : position.subscript.terms) {
                                 sum = builder_.CreateAdd(sum, builder_.CreateMul(origins_[axis], number(coefficient)));
                               }
                               return sum;
                             }};
    return std::visit(visitor, source);
  }

  llvm::Value* value_of(std::size_t parameter) {
    if (parameter >= cache_tiles_.first_length) return length_on(parameter - cache_tiles_.first_length);
    const auto table = cache_tiles_.tables.find(parameter);
    return table == cache_tiles_.tables.end() ? record_.parameter(parameter) : address_of(table->second.place);
  }

  void call(const Phase& phase, llvm::Function* function) {
    Value words;
    for (const Source& source : phase.sources) words.push_back(word_of(source));
    for (const std::size_t parameter : parameters_of(phase.graph.kernel)) words.push_back(value_of(parameter));
    llvm::Value* arguments = reserve(builder_, builder_.getInt64Ty(), words.size());
    const Record record(builder_, phase.graph.kernel, arguments);
    for (std::size_t word = 0; word < words.size(); ++word) builder_.CreateStore(words[word], record.address(word));
    builder_.CreateCall(function, {arguments, number(0), local_});

    // No phase may read what an interrupted one has left half written.
    const bool is_long_run = cache_tiles_.cycles > most_unpolled_cycles || !parameters_of(kernel_).empty();
    if (needs_polling(phase.graph, phase.schedule) ||
        (is_long_run && (phase.kind == Phase::Kind::core || phase.kind == Phase::Kind::whole))) {
      poll(builder_);
    }
  }

  Builder builder_;
  const ir::Kernel& kernel_;
  const CacheTiles& cache_tiles_;
  Record record_;
  llvm::Value* task_;
  llvm::Value* local_;
  Value counts_;   ///< Of cache tiles, at each level of their order.
  Value periods_;  ///< The products of the first none, one, two and so on of those.
  Value origins_;  ///< On each axis.
};

}  // namespace

void emit(llvm::Module& unit, std::string_view name, const ir::Kernel& kernel, const CacheTiles& cache_tiles,
          const Target& target) {
  llvm::Function* driver = add_function(unit, name);
  std::vector<llvm::Function*> functions;
  for (const Phase& phase : cache_tiles.phases) {
    functions.push_back(cpu::emit(unit, name_of(phase.kind), phase.graph, phase.schedule, target));
    functions.back()->setLinkage(llvm::Function::InternalLinkage);
  }
  Driver(driver, kernel, cache_tiles).emit(functions);
}

}  // namespace ricci::cpu::blocking
