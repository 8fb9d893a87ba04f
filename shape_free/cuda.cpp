#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "codegen/cuda/blocks/routine.hpp"
#include "codegen/cuda/families/gemm/schedule.hpp"
#include "codegen/cuda/generate.hpp"
#include "codegen/cuda/model/constants.hpp"
#include "codegen/cuda/model/streaming.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/parallel.hpp"
#include "runtime/cache/binaries.hpp"
#include "runtime/cuda/backend.hpp"
#include "runtime/cuda/driver/nvrtc.hpp"
#include "shape_free/design.hpp"
#include "shape_free/shipments.hpp"

namespace ricci::shape_free {
namespace {

using cuda::Family;

// The paces of the map and reduce families are in instructions of one thread. They are estimates for an H100.
constexpr double instructions_per_cycle = 100;
constexpr double instructions_per_linear_term = 10;
constexpr double instructions_per_folded_term = 36;
constexpr double instructions_per_result = 50;
constexpr double cycles_per_line = 2.5;
constexpr double latency_of_linear_term = 8e-8;  // In seconds, with several loads in flight.
constexpr double latency_of_folded_term = 1.3e-7;

/// A tile's first loads and its epilogue take as long as so many terms of its sums.
constexpr double terms_per_tile = 96;

struct Request {
  Design design;
  Family family;
  std::int64_t lanes =
      0;  ///< If positive, the positions that a block, or a reduction group, must have on the lane axis.
};

/// Sets the form's tiles to those of a routine.
void read_tiles(Form& form, const Request& request, const codegen::Routine& routine) {
  const codegen::Grid& grid = routine.geometry.grid;
  for (const auto& [extent, tile] : grid.axes) {
    if (extent.is_static()) continue;
    FormAxis& axis = form.axes[form_axis_of(extent)];
    axis.tile = tile;
    if (request.family == Family::box || request.family == Family::gemm) {
      axis.granule = tile;
    } else {
      axis.tile = grid.tiles_each * axis.multiple;
    }
  }
  FormAxis& lane_axis = form.axes[form.lane_axis];
  if (lane_axis.is_summed) lane_axis.granule = cuda::streaming_threads / grid.tiles_each * lane_axis.multiple;
}

Pace streaming_pace(const Form& form, const cuda::Target& target) {
  const FormAxis& lane_axis = form.axes[form.lane_axis];
  const double instruction = 1 / (instructions_per_cycle * target.clock_hertz);
  // A vector shares its addresses, but neither its arithmetic nor its time in the cache.
  const double vector = std::cbrt(static_cast<double>(lane_axis.multiple));
  const bool is_folded = form.axes[0].is_summed && form.axes[0].strides[left] == Stride::folded;
  const double term = (is_folded ? instructions_per_folded_term : instructions_per_linear_term) * instruction;
  const double threads_each = lane_axis.is_summed
                                  ? static_cast<double>(lane_axis.granule) / static_cast<double>(lane_axis.multiple)
                                  : 1 / vector;
  return {.position = term / vector,
          .element = {0, 0, instructions_per_result * instruction * threads_each},
          .line = cycles_per_line / target.clock_hertz,
          .latency = is_folded ? latency_of_folded_term : latency_of_linear_term,
          .tiles_together = cuda::streaming_blocks};
}

/// The one that gives the cost model's time for the typical extents.
Pace tiled_pace(Form& form, const Design& design, double seconds, const cuda::Target& target) {
  double tiles = 1;
  double positions = 1;
  for (std::size_t index = 0; index < form.rank; ++index) {
    FormAxis& axis = form.axes[index];
    const auto extent = static_cast<double>(design.typical[index]);
    if (axis.is_summed) axis.granule = axis.tile = 128 / static_cast<std::int64_t>(size_of(form.input));
    positions *= axis.is_summed ? extent + terms_per_tile : static_cast<double>(axis.tile);
    tiles *= axis.is_summed ? 1 : std::ceil(extent / static_cast<double>(axis.tile));
  }
  const double position =
      (seconds - cuda::common.launch_seconds) / std::ceil(tiles / target.multiprocessors) / positions;
  return {.position = position,
          .element = {0, 0, form.operation == Operation::product ? terms_per_tile * position : 0}};
}

codegen::Binary compile(const codegen::Routine& routine, const cuda::Target& target) {
  const std::string key =
      fmt::format("{} with no lines {}\n{}", target.name, cuda::backend.compiler_identity(), routine.source);
  return runtime::find_binary(
      key, [&] { return codegen::Binary{cuda::compile_with_nvrtc(routine.source, target.name, false).cubin}; });
}

void add_grouped_kernels(runtime::Shipment& shipment, const cuda::Target& target) {
  using blocks::kernels;
  const std::size_t first = shipment.recipes.size();
  shipment.recipes.resize(first + kernels.size() * blocks::types.size());
  parallel_for(shipment.recipes.size() - first, [&](std::size_t index) {
    const blocks::Kernel kernel = kernels.at(index % kernels.size());
    const DType type = blocks::types.at(index / kernels.size());
    const codegen::Routine routine = cuda::grouped_routine(kernel, type, target);
    shipment.recipes[first + number_of(kernel, type)] =
        runtime::shipped_recipe(target.name, routine, compile(routine, target));
  });
}

std::pair<Form, runtime::Recipe> make_kernel(const Request& request, const cuda::Target& target) {
  const ir::Kernel kernel = kernel_of(request.design);
  for (codegen::Implementation& offered : alternatives(kernel, {target, 0}, request.family, 1)) {
    Form form = request.design.form;
    codegen::Routine& routine = offered.routines.front();
    read_tiles(form, request, routine);
    const FormAxis& lane_axis = form.axes[form.lane_axis];
    const bool is_across = lane_axis.is_summed && routine.schedule.find("along") == std::string::npos;
    const bool is_swapped =
        request.family == Family::gemm && form.axes[2].tile != cuda::gemm::consumers * cuda::gemm::staging_rows;
    if (offered.routines.size() > 1 || is_across || is_swapped ||
        (request.lanes > 0 && lane_axis.granule != request.lanes)) {
      continue;
    }

    const bool is_tiled = request.family == Family::box || request.family == Family::gemm;
    form.pace =
        is_tiled ? tiled_pace(form, request.design, offered.predicted_seconds, target) : streaming_pace(form, target);
    codegen::Binary cubin = compile(routine, target);
    return {form, recipe_of(request.design, target.name, std::move(routine), std::move(cubin))};
  }
  fail(ErrorKind::internal, "no schedule for {} suits {}", target.name, to_string(kernel));
}

/// Lists the kernels of one target.
class CudaDesigner {
 public:
  explicit CudaDesigner(cuda::Target target) : target_(std::move(target)) {
    for (const DType input : types) {
      add({Design(Operation::clear, input, input, {{"--f", large}}, 0), Family::map});
      for (const DType output : types) {
        if (ir::can_cast(input, output)) add_copies(input, output);
      }
      for (const Operation operation : {Operation::sum, Operation::product}) {
        add_sums(operation, input, input);
        if (ir::is_half_float(input)) add_sums(operation, input, DType::f32);
      }
      for (const Layout& layout : layouts) add_matrix_products(input, layout);
    }
  }

  const std::vector<Maker>& makers() const { return makers_; }

 private:
  static constexpr std::int64_t large = 1 << 24;

  /// The strides of both factors along K, of the right one along N, and of the left one along M.
  struct Layout {
    std::string_view k;
    char n;
    char m;
  };
  static constexpr std::array<Layout, 4> layouts = {
      {{"11-", 's', 's'}, {"1s-", '1', 's'}, {"s1-", 's', '1'}, {"ss-", '1', '1'}}};

  static std::int64_t vector_of(DType type) { return 16 / static_cast<std::int64_t>(size_of(type)); }

  static Design aligned(Design design, PerTensor alignments = {16, 16, 16}) {
    design.form.alignments = alignments;
    return design;
  }

  void add_copies(DType input, DType output) {
    add({Design(Operation::copy, input, output, {{"f-f", large}}, 0), Family::map});
    if (input != output) return;
    if (vector_of(input) > 1) {
      add({aligned(Design(Operation::copy, input, input, {{"v-v", large, vector_of(input)}}, 0)), Family::map});
    }
    add({Design(Operation::copy, input, input, {{"s-1", 512}, {"1-s", 512}, {"f-f", 64}}, 0), Family::box});
  }

  /// By a thread and by a warp. A fold costs each term a loop, so sums of one digit have kernels of their own.
  void add_sums(Operation operation, DType input, DType output) {
    for (const std::string_view k : {"ff-", "ss-"}) {
      add({Design(operation, input, output, {{k, 16}, {"fff", large}}, 1), Family::map});
      add({Design(operation, input, output, {{k, 4096}, {"fff", 4096}}, 0), Family::reduce, 32});
    }
    const std::int64_t vector = vector_of(input);
    if (vector == 1) return;
    const auto own = [](DType type) { return static_cast<std::int64_t>(size_of(type)); };
    add({aligned(Design(operation, input, output, {{"11-", 4096, vector}, {"fff", 4096}}, 0), {16, 16, own(output)}),
         Family::reduce, 32 * vector});
    if (input == output) {
      add({aligned(Design(operation, input, input, {{"ss-", 16}, {"vvv", large, vector}}, 1)), Family::map});
    }
    if (operation == Operation::product) {
      add({aligned(Design(operation, input, output, {{"ss-", 16}, {"bvv", large, vector}}, 1), {own(input), 16, 16}),
           Family::map});
    }
  }

  void add_matrix_products(DType type, const Layout& layout) {
    const auto product = [&](DType output, std::int64_t size, std::string_view results, std::string_view batch,
                             std::int64_t multiple = 1) {
      const std::string n = {'-', layout.n, results[0]};
      const std::string m = {layout.m, '-', results[1]};
      // TMA fills in zeros past any extent, but other loads of whole vectors need whole vectors.
      const auto if_unit = [&](bool is_unit) { return is_unit && batch == "fff" ? multiple : 1; };
      return Design(Operation::product, type, output,
                    {{layout.k, 2048, if_unit(layout.k != "ss-")},
                     {n, size, multiple},
                     {m, size, if_unit(layout.m == '1')},
                     {batch, 2}},
                    1);
    };
    const auto by_tma = [&](DType output, std::int64_t tile_n) {
      const bool stores_vectors = tile_n > 64;
      Design design = product(output, 2048, stores_vectors ? "vf" : "ff", "ssf", stores_vectors ? vector_of(type) : 1);
      design.form.uses_tma = true;
      for (FormAxis& axis : design.form.axes) axis.longest = INT32_MAX;
      add({aligned(design, {16, 16, stores_vectors ? 16 : design.form.alignments[result]}), Family::gemm, tile_n});
    };

    const auto bytes = static_cast<std::int64_t>(size_of(type));
    const auto by_box = [&](DType output, std::int64_t size) {
      add({aligned(product(output, size, "1s", "fff"), {bytes, bytes, static_cast<std::int64_t>(size_of(output))}),
           Family::box});
    };
    by_box(type, 320);
    if (!ir::is_half_float(type)) {
      if (ir::part_type(type) == DType::f64) by_box(type, 900);
      by_box(type, 2048);
    } else if (target_.has_wgmma) {
      for (const std::int64_t tile_n : {64, 128, 256}) by_tma(type, tile_n);
      by_tma(DType::f32, 64);
    } else {
      by_box(DType::f32, 320);
      add({aligned(product(type, 2048, "1s", "fff", vector_of(type))), Family::box});
    }
  }

  void add(Request request) {
    makers_.emplace_back(
        [request = std::move(request), target = target_](std::size_t) { return make_kernel(request, target); });
  }

  cuda::Target target_;
  std::vector<Maker> makers_;
};

}  // namespace

std::optional<runtime::Shipment> cuda_shipment(const std::string& target) {
  const cuda::Target chip = cuda::parse_target(target);
  try {
    cuda::compile_with_nvrtc("", target);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::argument) throw;
    return std::nullopt;
  }
  const Machine machine{.processors = static_cast<double>(chip.multiprocessors),
                        .launch_seconds = cuda::common.launch_seconds,
                        .bytes_per_second = chip.memory_bytes_per_second,
                        .has_reciprocals = true};
  runtime::Shipment shipment = make_shipment(target, machine, CudaDesigner(chip).makers());
  add_grouped_kernels(shipment, chip);
  return shipment;
}

}  // namespace ricci::shape_free
