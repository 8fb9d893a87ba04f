#include <fmt/format.h>

#include <algorithm>

#include "codegen/cpu/llvm/parts.hpp"
#include "runtime/cache/binaries.hpp"
#include "runtime/cpu/host.hpp"
#include "runtime/cpu/module.hpp"
#include "shape_free/design.hpp"
#include "shape_free/shipments.hpp"

namespace ricci::shape_free {
namespace {

// The paces are in cycles of one core, and were fitted on a Zen 5.
constexpr double cpu_hertz = 3.5e9;
constexpr double cycles_per_cache_tile = 300;
constexpr double cycles_per_scattered_line = 1;
constexpr double cycles_per_looked_up_element = 1.2;
constexpr double cycles_per_transposed_number = 0.5;
constexpr double cycles_per_moved_vector = 1.5;
constexpr double cycles_per_broadcast_element = 0.6;

constexpr Machine cpu_machine = {.launch_seconds = 1e-7, .wake_seconds = 1e-5, .bytes_per_second = 4e10};

/// Lists the kernels of one level.
class CpuDesigner {
 public:
  explicit CpuDesigner(const cpu::Level& level) : level_(level) {
    for (const DType input : types) {
      add(Design(Operation::clear, input, input, {{"--f", 4000}}, 0));
      for (const DType output : types) {
        if (ir::can_cast(input, output)) add_copies(input, output);
      }
      if (input != ir::arithmetic_type(input)) continue;
      add_sums(Operation::sum, input);
      add_sums(Operation::product, input);
      add_elementwise_products(input);
      add_matrix_products(input);
    }
  }

  const std::vector<Maker>& makers() const { return makers_; }

 private:
  void add_copies(DType input, DType output) {
    const auto copy = [&](const std::vector<AxisDesign>& axes) {
      add(Design(Operation::copy, input, output, axes, 0));
    };
    copy({{"f-f", 4000}});
    copy({{"1-1", 1000}, {"f-f", 200}});
    if (input == output) copy({{"f-1", 600}, {"1-f", 600}, {"f-f", 4}});
  }

  /// With vectors along the results or along the sum, where elements are neighbours and where they are not.
  void add_sums(Operation operation, DType type) {
    const auto sum = [&](const std::vector<AxisDesign>& axes) { add(Design(operation, type, type, axes, 0)); };
    sum({{"fff", 4000}, {"ff-", 12}});
    sum({{"ff-", 4000}, {"fff", 12}});
    sum({{"111", 1000}, {"ff-", 12}, {"fff", 40}});
    sum({{"11-", 1000}, {"ff-", 12}, {"fff", 40}});
    if (operation == Operation::product) sum({{"1-1", 1000}, {"ff-", 12}, {"fff", 40}});
  }

  void add_elementwise_products(DType type) {
    for (const char* lanes : {"111", "1-1"}) {
      add(Design(Operation::product, type, type, {{lanes, 1000}, {"fff", 40}}, 0));
    }
  }

  /// The left factor is read an element at a time, so its layout does not matter.
  void add_matrix_products(DType type) {
    const auto product = [&](std::string_view k, std::string_view n, std::int64_t terms, std::int64_t columns) {
      return Design(Operation::product, type, type, {{n, columns}, {k, terms}, {"f-f", 600}, {"fff", 2}}, 0);
    };
    for (const auto& [k, n] :
         {std::pair("ff-", "-11"), {"f1-", "-f1"}, {"ff-", "-f1"}, {"ff-", "-1f"}, {"ff-", "-ff"}}) {
      add(product(k, n, 250, 128), true);
    }
    Design narrow = product("ff-", "-f1", 64, lanes_of(type));
    narrow.form.axes[0].longest = lanes_of(type);
    add(narrow, true);
  }

  /// The pace of a sum counts on it, and the typical layouts of folds could mislead the search.
  static std::optional<ir::AxisId> vector_axis_of(const Form& form, const ir::Kernel& kernel) {
    if (form.operation < Operation::sum) return std::nullopt;
    return std::ranges::find(kernel.axes, form.lane_axis, form_axis_of) - kernel.axes.begin();
  }

  std::int64_t lanes_of(DType type) const {
    return level_.vector_bytes / static_cast<std::int64_t>(size_of(ir::part_type(type)));
  }

  /// To read or write one element of a tensor.
  static double element_cycles(const Form& form, std::size_t tensor, double lanes) {
    const auto parts = static_cast<double>(cpu::part_count(tensor == result ? form.output : form.input));
    const Stride along = form.axes[form.lane_axis].strides[tensor];
    const auto is_unit = [&](const FormAxis& axis) { return axis.strides[tensor] == Stride::unit; };
    if (along == Stride::none) return form.rank == most_axes ? cycles_per_broadcast_element : 0;
    if (along == Stride::unit) return cycles_per_moved_vector * parts / lanes;
    return std::ranges::any_of(form.axes, is_unit) ? cycles_per_transposed_number * parts
                                                   : cycles_per_looked_up_element;
  }

  void set_pace(Form& form, bool has_reuse) const {
    const DType type = ir::arithmetic_type(form.input);
    const std::int64_t lane_count = lanes_of(type);
    const auto lanes = static_cast<double>(lane_count);
    const auto parts = static_cast<double>(cpu::part_count(type));
    FormAxis& lane_axis = form.axes[form.lane_axis];
    lane_axis.granule = lane_count;

    Pace& pace = form.pace;
    pace = {.position = parts * parts / lanes * (has_reuse ? 0.55 : 1.5),
            .line = cycles_per_scattered_line,
            .step = cycles_per_cache_tile};
    for (const std::size_t tensor : {left, right, result}) pace.element[tensor] = element_cycles(form, tensor, lanes);
    if (std::ranges::any_of(form.axes, &FormAxis::is_summed)) {
      pace.element[result] += lane_axis.is_summed ? 12 * parts : 3 * parts / lanes;
    }
    if (has_reuse) form.axes[2].granule = lane_axis.longest < INT64_MAX ? 8 : 4;  // About the rows of a register tile.
    if (lane_axis.longest < INT64_MAX) pace.element[result] /= 2;

    for (double* cycles :
         {&pace.position, &pace.element[left], &pace.element[right], &pace.element[result], &pace.line, &pace.step}) {
      *cycles /= cpu_hertz;
    }
  }

  void add(Design design, bool has_reuse = false) {
    set_pace(design.form, has_reuse);
    makers_.emplace_back([design, level = level_](std::size_t number) {
      const ir::Kernel kernel = kernel_of(design);
      const cpu::Target target{.vector_bytes = level.vector_bytes,
                               .vector_registers = level.vector_registers,
                               .l2_bytes = level.vector_bytes < 64 ? 512 << 10 : 1 << 20};
      const cpu::Module& module = cpu::load_module();
      codegen::Routine routine =
          module
              .generate(kernel, {.target = target,
                                 .symbol_suffix = fmt::format("_{}_{}", level.vector_bytes, number),
                                 .vector_axis = vector_axis_of(design.form, kernel)})
              .routines.front();

      Form form = design.form;
      for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) {
        form.axes[form_axis_of(kernel.axes[axis])].tile = routine.cache_tile[axis];
      }
      const std::string source = std::exchange(routine.source, {});
      codegen::Binary object =
          runtime::find_binary(fmt::format("{} {}\n{}", level.name, module.identity(), source),
                               [&] { return codegen::Binary{module.compile(source, level.name)}; });
      return std::pair(form, recipe_of(design, std::string(cpu::target_name), std::move(routine), std::move(object)));
    });
  }

  cpu::Level level_;
  std::vector<Maker> makers_;
};

}  // namespace

std::vector<runtime::Shipment> cpu_shipments() {
  std::vector<runtime::Shipment> shipments;
  shipments.reserve(cpu::levels.size());
  for (const cpu::Level& level : cpu::levels) {
    shipments.push_back(make_shipment(level.name, cpu_machine, CpuDesigner(level).makers()));
  }
  return shipments;
}

}  // namespace ricci::shape_free
