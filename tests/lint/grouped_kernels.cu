// Has the lint read the templates of the grouped kernels, which no expression can make `ricci emit` print.
using Index = long long;
constexpr int rank = 1;
#include "block_sums.cuh"
#include "block_thin.cuh"
#include "block_tiles.cuh"

namespace ricci {

template <class Type, int Rows, int Columns, int Batch, int SharedBytes>
struct Grouped {
  using Element = Type;
  using Unit = Either<is_same<Type, f32>, Tf32Unit<true>, F64Unit<16>>;
  static constexpr int threads = 128;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int batch = Batch;
  static constexpr int shared_bytes = SharedBytes;
  static constexpr int stages = 2;
  static constexpr int column_warps = 2;
  static constexpr int least_split_depth = 72;
  static constexpr int points = 2;
  static constexpr int step = 4;
  static constexpr int lanes = 32;
};

template void block_tiles<Grouped<f32, 64, 64, 1, 41472>>(const Arguments&);
template void block_tiles<Grouped<f64, 64, 64, 1, 40704>>(const Arguments&);
template void block_thin<Grouped<c64, 4, 2048, 1, 3072>>(const Arguments&);
template void block_sums<Grouped<c128, 1, 1, 4, 0>>(const Arguments&);

}  // namespace ricci
