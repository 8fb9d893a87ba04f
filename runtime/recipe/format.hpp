// The keys of stored plans, binaries and orders. Released folders hold them, so a member may be renamed but a key
// never, and a new key is optional. Enumerations are stored as their values, which are spelt out where they are
// declared.
#pragma once

#include <tuple>

#include "compiler/order/finder.hpp"
#include "runtime/recipe/recipe.hpp"
#include "runtime/recipe/stored_json.hpp"

namespace ricci::runtime {

/// Rises whenever a key changes its meaning, or a new one may not be ignored. Every earlier version is still read.
inline constexpr int payload_version = 2;

template <>
inline constexpr auto stored_fields<DynamicAxis> =
    std::tuple(stored_as("axis", &DynamicAxis::axis), stored_as("multiple", &DynamicAxis::multiple));

template <>
inline constexpr auto stored_fields<Nonzero> =
    std::tuple(stored_as("position", &Nonzero::position), stored_as("real", &Nonzero::real),
               stored_as("imaginary", &Nonzero::imaginary));

template <>
inline constexpr auto stored_fields<Spec> =
    std::tuple(stored_as("dtype", &Spec::dtype), stored_as("shape", &Spec::shape), stored_as("strides", &Spec::strides),
               stored_as("alignment", &Spec::alignment), stored_as("dynamic", &Spec::dynamic),
               stored_as("nonzeros", &Spec::nonzeros, Presence::optional));

template <>
inline constexpr auto stored_fields<Alias> = std::tuple(
    stored_as("output", &Alias::output), stored_as("input", &Alias::input), stored_as("is_exact", &Alias::is_exact));

template <>
inline constexpr auto stored_fields<Slice> =
    std::tuple(stored_as("label", &Slice::label), stored_as("thickness", &Slice::thickness));

template <>
inline constexpr auto stored_fields<Order> =
    std::tuple(stored_as("path", &Order::path), stored_as("slices", &Order::slices));

template <>
inline constexpr auto stored_fields<ir::Checks::Fit> =
    std::tuple(stored_as("scalar", &ir::Checks::Fit::scalar), stored_as("type", &ir::Checks::Fit::type));

template <>
inline constexpr auto stored_fields<ir::Checks> =
    std::tuple(stored_as("fits", &ir::Checks::fits), stored_as("faults", &ir::Checks::faults),
               stored_as("assigns_parts", &ir::Checks::assigns_parts, Presence::optional));

template <>
inline constexpr auto stored_fields<ir::Parameter> =
    std::tuple(stored_as("typical", &ir::Parameter::typical), stored_as("multiple", &ir::Parameter::multiple),
               stored_as("least", &ir::Parameter::least));

template <>
inline constexpr auto stored_fields<ir::Size::Term> =
    std::tuple(stored_as("parameters", &ir::Size::Term::parameters), stored_as("factor", &ir::Size::Term::factor),
               stored_as("multiple", &ir::Size::Term::multiple));

template <>
inline constexpr auto stored_fields<ir::Size> =
    std::tuple(stored_as("value", &ir::Size::value), stored_as("terms", &ir::Size::terms));

template <>
inline constexpr auto stored_fields<order::SlicedTree> = std::tuple(
    stored_as("pairs", &order::SlicedTree::pairs), stored_as("thicknesses", &order::SlicedTree::thicknesses));

template <>
inline constexpr auto stored_fields<compiler::Loop::Cut> =
    std::tuple(stored_as("label", &compiler::Loop::Cut::label), stored_as("thickness", &compiler::Loop::Cut::thickness),
               stored_as("count", &compiler::Loop::Cut::count));

template <>
inline constexpr auto stored_fields<compiler::Loop::Condition> =
    std::tuple(stored_as("cut", &compiler::Loop::Condition::cut), stored_as("first", &compiler::Loop::Condition::first),
               stored_as("last", &compiler::Loop::Condition::last));

template <>
inline constexpr auto stored_fields<compiler::Loop::Move> =
    std::tuple(stored_as("argument", &compiler::Loop::Move::argument), stored_as("cut", &compiler::Loop::Move::cut),
               stored_as("bytes", &compiler::Loop::Move::bytes));

template <>
inline constexpr auto stored_fields<compiler::Loop::Member> = std::tuple(
    stored_as("conditions", &compiler::Loop::Member::conditions), stored_as("moves", &compiler::Loop::Member::moves));

template <>
inline constexpr auto stored_fields<compiler::Loop> =
    std::tuple(stored_as("cuts", &compiler::Loop::cuts), stored_as("first", &compiler::Loop::first),
               stored_as("members", &compiler::Loop::members), stored_as("overhead", &compiler::Loop::overhead));

template <>
inline constexpr auto stored_fields<compiler::Layout> =
    std::tuple(stored_as("shape", &compiler::Layout::shape), stored_as("strides", &compiler::Layout::strides));

template <>
inline constexpr auto stored_fields<compiler::DynamicCut> =
    std::tuple(stored_as("whole", &compiler::DynamicCut::whole), stored_as("slice", &compiler::DynamicCut::slice),
               stored_as("moves", &compiler::DynamicCut::moves));

template <>
inline constexpr auto stored_fields<compiler::Dynamics> = std::tuple(
    stored_as("parameters", &compiler::Dynamics::parameters), stored_as("inputs", &compiler::Dynamics::inputs),
    stored_as("outputs", &compiler::Dynamics::outputs), stored_as("slots", &compiler::Dynamics::slots),
    stored_as("cuts", &compiler::Dynamics::cuts, Presence::optional));

template <>
inline constexpr auto stored_fields<compiler::Location> =
    std::tuple(stored_as("region", &compiler::Location::region), stored_as("tensor", &compiler::Location::tensor),
               stored_as("offset", &compiler::Location::offset));

template <>
inline constexpr auto stored_fields<compiler::ScalarSpec> =
    std::tuple(stored_as("name", &compiler::ScalarSpec::name), stored_as("kind", &compiler::ScalarSpec::kind),
               stored_as("value", &compiler::ScalarSpec::value, Presence::optional));

template <>
inline constexpr auto stored_fields<codegen::Grid::Axis> =
    std::tuple(stored_as("extent", &codegen::Grid::Axis::extent), stored_as("tile", &codegen::Grid::Axis::tile));

template <>
inline constexpr auto stored_fields<codegen::Grid> =
    std::tuple(stored_as("axes", &codegen::Grid::axes), stored_as("tiles_each", &codegen::Grid::tiles_each),
               stored_as("copies", &codegen::Grid::copies));

template <>
inline constexpr auto stored_fields<codegen::Geometry> = std::tuple(
    stored_as("blocks", &codegen::Geometry::blocks, Presence::optional),
    stored_as("threads", &codegen::Geometry::threads, Presence::optional),
    stored_as("shared_bytes", &codegen::Geometry::shared_bytes, Presence::optional),
    stored_as("blocks_per_multiprocessor", &codegen::Geometry::blocks_per_multiprocessor, Presence::optional),
    stored_as("cluster", &codegen::Geometry::cluster, Presence::optional),
    stored_as("can_start_early", &codegen::Geometry::can_start_early, Presence::optional),
    stored_as("grid", &codegen::Geometry::grid, Presence::optional));

template <>
inline constexpr auto stored_fields<codegen::Cost> =
    std::tuple(stored_as("flops", &codegen::Cost::flops), stored_as("bytes", &codegen::Cost::bytes),
               stored_as("seconds", &codegen::Cost::seconds));

template <>
inline constexpr auto stored_fields<codegen::Binary> = std::tuple(
    stored_as("registers", &codegen::Binary::registers), stored_as("spilled_bytes", &codegen::Binary::spilled_bytes));

template <>
inline constexpr auto stored_fields<codegen::TensorMap> =
    std::tuple(stored_as("argument", &codegen::TensorMap::argument), stored_as("offset", &codegen::TensorMap::offset),
               stored_as("extents", &codegen::TensorMap::extents), stored_as("strides", &codegen::TensorMap::strides),
               stored_as("box", &codegen::TensorMap::box),
               stored_as("dynamic_extents", &codegen::TensorMap::dynamic_extents, Presence::optional),
               stored_as("dynamic_strides", &codegen::TensorMap::dynamic_strides, Presence::optional));

template <>
inline constexpr auto stored_fields<Signature> =
    std::tuple(stored_as("inputs", &Signature::inputs), stored_as("outputs", &Signature::outputs),
               stored_as("scalars", &Signature::scalars));

template <>
inline constexpr auto stored_fields<CandidateReport> =
    std::tuple(stored_as("family", &CandidateReport::family), stored_as("schedule", &CandidateReport::schedule),
               stored_as("predicted_seconds", &CandidateReport::predicted_seconds),
               stored_as("measured_seconds", &CandidateReport::measured_seconds),
               stored_as("is_chosen", &CandidateReport::is_chosen));

template <>
inline constexpr auto stored_fields<Note> = std::tuple(stored_as("kind", &Note::kind), stored_as("text", &Note::text));

template <>
inline constexpr auto stored_fields<StepReport> = std::tuple(
    stored_as("description", &StepReport::description), stored_as("elided", &StepReport::elided),
    stored_as("ir", &StepReport::ir), stored_as("flops", &StepReport::flops), stored_as("bytes", &StepReport::bytes),
    stored_as("predicted_seconds", &StepReport::predicted_seconds), stored_as("declined", &StepReport::declined),
    stored_as("inputs_read", &StepReport::inputs_read), stored_as("steps_read", &StepReport::steps_read),
    stored_as("outputs_written", &StepReport::outputs_written), stored_as("candidates", &StepReport::candidates),
    stored_as("statements", &StepReport::statements, Presence::optional),
    stored_as("axes", &StepReport::axes, Presence::optional),
    stored_as("notes", &StepReport::notes, Presence::optional),
    stored_as("operations", &StepReport::operations, Presence::optional),
    stored_as("least_cycles", &StepReport::least_cycles, Presence::optional));

template <>
inline constexpr auto stored_fields<Launch> = std::tuple(
    stored_as("name", &Launch::name), stored_as("family", &Launch::family), stored_as("schedule", &Launch::schedule),
    stored_as("step", &Launch::step), stored_as("binary", &Launch::binary), stored_as("arguments", &Launch::arguments),
    stored_as("tensor_maps", &Launch::tensor_maps), stored_as("geometry", &Launch::geometry),
    stored_as("cost", &Launch::cost));

template <>
inline constexpr auto stored_fields<Recipe> = std::tuple(
    stored_as("revision", &Recipe::revision, Presence::optional), stored_as("builder", &Recipe::builder),
    stored_as("compiler", &Recipe::compiler, Presence::optional), stored_as("target", &Recipe::target),
    stored_as("kernel_library", &Recipe::kernel_library), stored_as("features", &Recipe::features),
    stored_as("signature", &Recipe::signature), stored_as("inputs", &Recipe::inputs),
    stored_as("outputs", &Recipe::outputs), stored_as("aliases", &Recipe::aliases),
    stored_as("checks", &Recipe::checks), stored_as("dynamics", &Recipe::dynamics),
    stored_as("memory_limit", &Recipe::memory_limit), stored_as("workspace_bytes", &Recipe::workspace_bytes),
    stored_as("largest_position", &Recipe::largest_position, Presence::optional), stored_as("steps", &Recipe::steps),
    stored_as("launches", &Recipe::launches), stored_as("loops", &Recipe::loops, Presence::optional),
    stored_as("order", &Recipe::order, Presence::optional), stored_as("sources", &Recipe::sources));

}  // namespace ricci::runtime
