#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "tests/emulator/address_space.hpp"
#include "tests/emulator/copies.hpp"
#include "tests/emulator/launch.hpp"
#include "tests/emulator/matrix.hpp"
#include "tests/emulator/scheduler.hpp"

namespace ricci::emulator {

/// The state of a running block, reused for each block of a launch. Instructions act for the current thread.
class Block {
 public:
  Block(const Launch& launch, const GlobalMemory& memory);

  /// `partner` is the other block of its pair, if it has one.
  void start(unsigned index, Block* partner);

  /// Runs the threads until each waits or has exited. False if none was awake.
  bool run();

  /// Checks that all have exited, and left nothing behind.
  void finish();

  /// The other block of the pair, which must still be running.
  Block& partner() const;

  /// The place in this block's shared memory that a pointer has in another's.
  char* twin_of(const void* pointer, const Block& other) const {
    return space_.shared_pointer(other.space_.shared_address(pointer));
  }

  unsigned index() const { return index_; }
  unsigned count() const { return launch_.blocks; }
  int thread() const { return scheduler_.current(); }

  AddressSpace& space() { return space_; }
  CopyGroups& copies() { return copies_[thread()]; }
  Barriers& barriers() { return barriers_; }

  void sync_block();
  void sync_cluster();
  void come_to_named_barrier(unsigned number, int threads, bool waits);
  bool any_lane(bool value);
  unsigned shuffle_xor(unsigned word, int mask);
  void mma_tf32(const MmaOperands<float>& operands);
  void mma_bf16(const MmaOperands<unsigned>& operands);
  void mma_f16(const MmaOperands<unsigned>& operands);
  void mma_f64(const MmaOperands<double, double>& operands);
  void load_matrices(const MatrixLoad& load, bool transposes);
  void wgmma_fence();
  void wgmma(const WgmmaOperands& operands);
  void wgmma_commit();
  void wgmma_wait(int pending);

 private:
  /// A set of lanes, one bit each.
  using Mask = std::uint32_t;

  struct Warp {
    Mask alive = 0;
    Mask arrived = 0;
    const char* instruction = nullptr;  ///< The one that the arrived lanes wait in.
    bool needs_all = false;             ///< Whether that instruction is undefined if a lane exits.
    bool voting = false;                ///< Whether an arrived lane has voted yes.
    bool voted = false;                 ///< The outcome of the last meeting.
    Lanes<unsigned> offered{};          ///< The words of the shuffle that lanes are coming to.
    Lanes<unsigned> shuffled{};         ///< Those of the last one.
    Lanes<MmaOperands<float>> tf32{};
    Lanes<MmaOperands<unsigned>> halves{};
    Lanes<MmaOperands<double, double>> f64{};
    Lanes<MatrixLoad> loads{};
    Lanes<WgmmaOperands> wgmma{};
    WgmmaQueue products{};
  };

  /// A named barrier.
  struct NamedBarrier {
    int arrived = 0;
    std::vector<int> waiters{};
  };

  Warp& warp() { return warps_[thread() / warp_size]; }
  int lane() const { return thread() % warp_size; }

  /// Waits for the warp's lanes that have not exited. True in the last to arrive, which goes on before the others.
  bool meet(const char* instruction);

  /// The same, for an instruction that needs all 32 lanes, or all 128 threads of a warpgroup.
  bool meet_whole_warp(const char* instruction);
  bool meet_in_warpgroup(const char* instruction);

  void release_warp();
  void release_block();
  void release_cluster_if_met();
  void run_thread();
  void exit_thread();

  Launch launch_;
  unsigned index_ = 0;
  int alive_ = 0;
  int synced_ = 0;
  std::vector<int> cluster_waiters_;
  Block* partner_ = nullptr;
  std::function<void()> body_ = [this] { run_thread(); };
  AddressSpace space_;
  Scheduler scheduler_;
  Barriers barriers_;
  std::vector<CopyGroups> copies_;
  std::vector<Warp> warps_;
  std::array<NamedBarrier, 16> named_barriers_;
};

}  // namespace ricci::emulator
