// The cost model of the reduce family's rows.
// Estimates for an H100, to be fitted to times such as those of bench/h100_candidates.tsv.
#pragma once

namespace ricci::cuda {

struct RowConstants {
  double setup_instructions = 30;
  double instructions_per_result = 10;  ///< To combine one sum of a pass.
  double instructions_per_repair = 16;
  double instructions_per_deviation = 3;
  double instructions_per_tree_level = 3;  ///< And for each level of the tree that combines it.
  double latencies_per_pass = 0.25;        ///< The wait for that tree, in latencies of memory.
  double cycles_per_instruction = 0.5;     ///< For a block that is alone.
};

inline constexpr RowConstants row_costs;

}  // namespace ricci::cuda
