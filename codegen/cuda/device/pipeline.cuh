// The skeleton of the families that run on wgmma. A block's first warpgroups are its *consumers*, which multiply.
// The others are its *producers*, which fill a ring of stages in shared memory.
#pragma once

#include "index.cuh"

namespace ricci {

constexpr int group_threads = 128;
constexpr int group_rows = 64;
constexpr int most_consumers = 4;

/// TMA writes lines of this length. Their chunks are swizzled, so that those of 8 lines in a row lie in different
/// banks.
constexpr int line_bytes = 128;

/// Each consumer has a named barrier for its turn, and each of the first two has one for its own threads.
constexpr unsigned first_turn_barrier = 1;
constexpr unsigned first_group_barrier = first_turn_barrier + most_consumers;
constexpr unsigned first_stage_barrier = first_group_barrier + 2;

/// The warpgroups of a block that has so many consumers.
template <int Consumers>
struct Roles {
  static_assert(Consumers >= 2 && Consumers <= most_consumers);
  static constexpr int consumer_threads = Consumers * group_threads;

  /// Among the consumers, or among the producers.
  RICCI_DEVICE static unsigned group_index() { return ptx::thread_index() / group_threads % Consumers; }

  /// One thread starts all bulk copies.
  RICCI_DEVICE static bool is_copier() { return ptx::thread_index() == consumer_threads; }

  /// Gives each warpgroup its role, and its threads the registers for it.
  template <int ConsumerRegisters, int ProducerRegisters, class Consume, class Produce>
  RICCI_DEVICE static void take(Consume consume, Produce produce) {
    if (ptx::thread_index() < consumer_threads) {
      ptx::claim_registers<ConsumerRegisters>();
      consume();
    } else {
      ptx::shed_registers<ProducerRegisters>();
      produce();
    }
  }
};

/// A place in a ring, which has:
///   stages, bytes   how many there are, and the size of each
///   start           the offset of the first in shared memory
///   barriers        that of an mbarrier for each
///   first_barrier   the first of its named barriers
///   threads         those that fill a stage, and those that read it
template <class Ring>
struct Stage {
  static_assert(Ring::first_barrier + Ring::stages <= 16);

  unsigned index = 0;
  unsigned parity = 0;

  RICCI_DEVICE char* memory() const { return ptx::shared_memory() + Ring::start + index * Ring::bytes; }

  /// Completes when the stage's copies have landed.
  RICCI_DEVICE ptx::Barrier* full() const {
    return reinterpret_cast<ptx::Barrier*>(ptx::shared_memory() + Ring::barriers) + index;
  }

  RICCI_DEVICE void wait_until_full() const { ptx::barrier_wait(full(), parity); }

  /// The consumers release a stage, and the producers then acquire it.
  RICCI_DEVICE void release() const { ptx::named_barrier_arrive(Ring::first_barrier + index, Ring::threads); }
  RICCI_DEVICE void acquire() const { ptx::named_barrier_wait(Ring::first_barrier + index, Ring::threads); }

  RICCI_DEVICE Stage next() const { return index + 1 < Ring::stages ? Stage{index + 1, parity} : Stage{0, parity ^ 1}; }

  RICCI_DEVICE Stage after(Count steps) const {
    const Count place = index + steps;
    return {static_cast<unsigned>(place % Ring::stages), parity ^ static_cast<unsigned>(place / Ring::stages % 2)};
  }

  /// What the consumers do first.
  RICCI_DEVICE static void release_all() {
    RICCI_ROLLED
    for (unsigned each = 0; each < Ring::stages; ++each) Stage{each}.release();
  }

  /// What the producers do last. It leaves no copy in flight, and no named barrier half open.
  RICCI_DEVICE void acquire_all() const {
    Stage stage = *this;
    RICCI_ROLLED
    for (int i = 0; i < Ring::stages; ++i, stage = stage.next()) stage.acquire();
  }
};

/// While it lives, the consumers take turns to start their products, so that one does its other work while the tensor
/// cores do the other's. Left alone, they fall into step: their products interleave and end together, and the tensor
/// cores then idle while both do everything else.
template <int Consumers>
class Turns {
 public:
  RICCI_DEVICE Turns() {
    if (own() == Consumers - 1) pass();
  }

  RICCI_DEVICE ~Turns() {
    if (own() == 0) take();
  }

  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;

  RICCI_DEVICE static void take() { ptx::named_barrier_wait(first_turn_barrier + own(), 2 * group_threads); }
  RICCI_DEVICE static void pass() {
    ptx::named_barrier_arrive(first_turn_barrier + (own() + 1) % Consumers, 2 * group_threads);
  }

 private:
  RICCI_DEVICE static unsigned own() { return Roles<Consumers>::group_index(); }
};

/// Waits for products that were started in another basic block. ptxas 13.0 can move a use of their sums above a wait in
/// the same one, so the wait is a loop of its own, which runs once.
RICCI_DEVICE void wait_in_own_block() {
  unsigned again = ptx::opaque_zero();
  RICCI_ROLLED
  do {
    ptx::wgmma_wait<0>();
    ptx::pin(again);
  } while (again != 0);
}

template <class T, int Size>
RICCI_DEVICE void pin_all(T (&values)[Size]) {
  RICCI_UNROLL
  for (T& value : values) {
    if constexpr (requires { value[0]; }) {
      pin_all(value);
    } else {
      ptx::pin(value);
    }
  }
}

/// The descriptor of a matrix at some offset, with these steps between the pieces of a line and between 8 lines.
RICCI_DEVICE constexpr u64 matrix_layout(u64 offset, u64 chunk_step, u64 line_step) {
  return offset / 16 | chunk_step / 16 << 16 | line_step / 16 << 32;
}

/// That of a matrix in swizzled lines. If they run along N, the next 128 bytes of each lie `box_bytes` further on.
RICCI_DEVICE constexpr u64 swizzled_layout(u64 offset, u64 box_bytes = 16) {
  return u64{1} << 62 | matrix_layout(offset, box_bytes, u64{8} * line_bytes);
}

/// What is added to a descriptor whose offset counts from here.
RICCI_DEVICE u32 matrix_start(const char* memory) { return ptx::shared_address(memory) / 16 & 0x3fff; }

template <class Half>
constexpr ptx::Factors factors_in = is_same<Half, bf16> ? ptx::Factors::bf16 : ptx::Factors::f16;

/// Starts a product of up to 256 columns. `matrix` gives the descriptor of the right factor from some column on.
template <ptx::Factors Type, int Columns, bool AlongN, class Sum, class Matrix>
RICCI_DEVICE void start_product(Sum* sums, const u32 (&left)[4], Matrix matrix, bool accumulate) {
  constexpr int first = Columns < ptx::widest_wgmma ? Columns : ptx::widest_wgmma;
  ptx::wgmma<Type, first, AlongN>(sums, left, matrix(0), accumulate);
  if constexpr (first < Columns) {
    ptx::wgmma<Type, Columns - first, AlongN>(sums + first / 2, left, matrix(first), accumulate);
  }
}

}  // namespace ricci
