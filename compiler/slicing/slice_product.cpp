#include "compiler/slicing/slice_product.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/passes/simplify.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::compiler {
namespace {

/// The slices are added one after another, so a total of more than this many has twice the precision.
constexpr double max_narrow_slices = 256;

/// The slices of one shape.
struct Variant {
  std::vector<ir::Axis> axes{};
  std::vector<Loop::Condition> conditions{};
};

class Slicer {
 public:
  Slicer(Phases& phases, Homes& homes, const SlicedProduct& product)
      : phases_(phases),
        homes_(homes),
        whole_(homes.program().definitions[product.definition]),
        path_(product.order.path),
        loop_{.overhead = product.order.overhead} {
    // The output's axes come first, so each part of it is finished before the next is begun.
    for (ir::AxisId axis = 0; axis < whole_.axes.size(); ++axis) {
      const auto thickness = static_cast<std::int64_t>(product.order.thicknesses[axis]);
      const std::int64_t extent = whole_.axes[axis].extent.value;
      if (thickness >= extent) continue;
      loop_.cuts.push_back({whole_.axes[axis].name, thickness, divide_up(extent, thickness)});
      cut_axes_.push_back(axis);
      if (axis < whole_.rank) ++output_cuts_;
    }
  }

  void run() && {
    if (output_cuts_ < loop_.cuts.size()) add_clearing();
    for (const Variant& variant : variants(loop_.cuts.size())) add_product(variant);
    for (const Variant& variant : total_ ? variants(output_cuts_) : std::vector<Variant>()) add_storing(variant);
    phases_.loops.push_back(std::move(loop_));
  }

 private:
  /// As far as the first so many cuts tell them apart. The first is the thickest.
  std::vector<Variant> variants(std::size_t cuts) const {
    std::vector<Variant> all = {{whole_.axes}};
    for (std::size_t cut = 0; cut < cuts; ++cut) {
      const auto& [label, thickness, count] = loop_.cuts[cut];
      const std::int64_t rest = whole_.axes[cut_axes_[cut]].extent.value % thickness;
      for (std::size_t index = 0, known = all.size(); index < known; ++index) {
        all[index].axes[cut_axes_[cut]].extent = thickness;
        if (rest == 0) continue;
        Variant last = all[index];
        all[index].conditions.push_back({cut, 0, count - 2});
        last.conditions.push_back({cut, count - 1, count - 1});
        last.axes[cut_axes_[cut]].extent = rest;
        all.push_back(std::move(last));
      }
    }
    return all;
  }

  /// The conditions for the first or the last slice of the sum.
  std::vector<Loop::Condition> at_end_of_sum(bool is_last) const {
    std::vector<Loop::Condition> conditions;
    for (std::size_t cut = output_cuts_; cut < loop_.cuts.size(); ++cut) {
      const std::int64_t number = is_last ? loop_.cuts[cut].count - 1 : 0;
      conditions.push_back({cut, number, number});
    }
    return conditions;
  }

  /// A definition, with no body yet, of one slice of something that has the output's axes.
  ir::Definition over_output(const Variant& variant) const {
    return {.axes = {variant.axes.begin(), variant.axes.begin() + static_cast<std::ptrdiff_t>(whole_.rank)},
            .rank = whole_.rank};
  }

  std::vector<ir::Extent> output_shape(const Variant& variant) const {
    std::vector<ir::Extent> shape;
    for (const ir::Axis& axis : over_output(variant).axes) shape.push_back(axis.extent);
    return shape;
  }

  /// How the first element that a load reaches moves with the slice.
  std::vector<std::int64_t> moves_of(const ir::Load& load) {
    homes_.locate(load.tensor);
    const ir::Affine offset = offset_of(homes_.program(), whole_.axes.size(), load);
    const auto element_bytes = static_cast<std::int64_t>(size_of(homes_.program().tensors[load.tensor].type));
    std::vector<std::int64_t> moves;
    moves.reserve(loop_.cuts.size());
    for (std::size_t cut = 0; cut < loop_.cuts.size(); ++cut) {
      moves.push_back(offset.coefficients[cut_axes_[cut]] * loop_.cuts[cut].thickness * element_bytes);
    }
    return moves;
  }

  /// One slice of the result, or as much of the total, as an output.
  ir::TensorId expose_output(PhaseBuilder& builder, ir::TensorId tensor, const Variant& variant) {
    const ir::TensorId output =
        builder.expose(tensor, ir::Role::output,
                       tensor == whole_.result ? moves_of(destination(whole_)) : std::vector<std::int64_t>());
    builder.program().tensors[output].shape = output_shape(variant);
    return output;
  }

  void add_phase(PhaseBuilder&& builder, std::vector<Loop::Condition> conditions) {
    Phase& phase = phases_.phases.emplace_back(std::move(builder).finish());
    phase.program = simplify(std::move(phase.program));
    phase.loop = phases_.loops.size();
    phase.conditions = std::move(conditions);
  }

  void add_clearing() {
    const Variant thickest = variants(output_cuts_).front();
    const double slices = count_runs(loop_) / count_runs(loop_, {at_end_of_sum(false)});
    total_type_ = whole_.body.type;
    if (slices > max_narrow_slices && total_type_ == DType::f32) total_type_ = DType::f64;
    if (slices > max_narrow_slices && total_type_ == DType::c64) total_type_ = DType::c128;
    total_ = homes_.add_temporary(total_type_, output_shape(thickest));

    PhaseBuilder builder(homes_);
    ir::Definition clearing = over_output(thickest);
    clearing.result = expose_output(builder, *total_, thickest);
    clearing.body = ir::identity(ir::Function::add, total_type_);
    builder.program().definitions.push_back(std::move(clearing));
    add_phase(std::move(builder), at_end_of_sum(false));
  }

  void add_product(const Variant& variant) {
    PhaseBuilder builder(homes_);
    ir::Program& program = builder.program();
    ir::Definition product = whole_;
    product.axes = variant.axes;
    // An axis that is cut down to 1 leaves the temporaries, which might otherwise be past the limit on rank.
    const auto is_gone = [&](ir::AxisId axis) { return variant.axes[axis].extent == ir::Extent{1}; };
    for (ir::Load& load : product.loads) {
      if (is_taken_by_value(program.tensors[load.tensor].role)) continue;
      load.tensor = builder.expose(load.tensor, ir::Role::input, moves_of(load));
      for (ir::Subscript& subscript : load.subscripts) {
        std::erase_if(subscript.terms, [&](const ir::Subscript::Term& term) { return is_gone(term.axis); });
      }
    }
    order::Path path = path_;
    for (order::Step& step : path) {
      std::erase_if(step.kept, is_gone);
      std::erase_if(step.summed, is_gone);
    }
    product.result = total_ ? ir::add_temporary(program, product.body.type, output_shape(variant))
                            : expose_output(builder, whole_.result, variant);
    follow_path(program, product, path);
    const std::vector<Overlap> overlaps = total_ ? std::vector{add_to_total(builder, variant)} : std::vector<Overlap>();
    add_phase(std::move(builder), variant.conditions);
    phases_.phases.back().overlaps = overlaps;
  }

  /// Adds the phase's last result, in place.
  Overlap add_to_total(PhaseBuilder& builder, const Variant& variant) {
    ir::Program& program = builder.program();
    const ir::TensorId term = program.definitions.back().result;
    ir::Definition adding = over_output(variant);
    const ir::TensorId before = builder.expose(*total_, ir::Role::input);
    adding.result = expose_output(builder, *total_, variant);
    adding.loads = {ir::element(before, output_axes(adding)), ir::element(term, output_axes(adding))};
    adding.body = ir::call(ir::Function::add,
                           {{total_type_, ir::Loaded{0}}, ir::cast({whole_.body.type, ir::Loaded{1}}, total_type_)});
    const Overlap in_place{program.tensors[adding.result].position, program.tensors[before].position, true};
    program.definitions.push_back(std::move(adding));
    return in_place;
  }

  void add_storing(const Variant& variant) {
    PhaseBuilder builder(homes_);
    ir::Definition storing = over_output(variant);
    storing.loads = {ir::element(builder.expose(*total_, ir::Role::input), output_axes(storing))};
    storing.body = ir::cast({total_type_, ir::Loaded{0}}, whole_.body.type);
    storing.result = expose_output(builder, whole_.result, variant);
    builder.program().definitions.push_back(std::move(storing));
    std::vector<Loop::Condition> conditions = at_end_of_sum(true);
    conditions.insert(conditions.begin(), variant.conditions.begin(), variant.conditions.end());
    add_phase(std::move(builder), std::move(conditions));
  }

  Phases& phases_;
  Homes& homes_;
  const ir::Definition& whole_;
  const order::Path& path_;
  Loop loop_;
  std::vector<ir::AxisId> cut_axes_;
  std::size_t output_cuts_ = 0;
  std::optional<ir::TensorId> total_;  ///< Of the slices of the sum, for one slice of the output.
  DType total_type_ = DType::f32;
};

}  // namespace

void slice_product(Phases& phases, Homes& homes, const SlicedProduct& product) { Slicer(phases, homes, product).run(); }

}  // namespace ricci::compiler
