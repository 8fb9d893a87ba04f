#include "python/src/blocks.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "python/src/calls.hpp"
#include "python/src/exchange.hpp"
#include "python/src/gil.hpp"

namespace ricci::python {
namespace {

/// A dense array has no structure.
using Structures = std::vector<std::optional<BlockStructure>>;

/// The blocks that a result is to have, or the shape of a dense one.
using Wanted = std::variant<BlockStructure, Shape>;

BlockOperand create(Exchange& exchange, const Wanted& wanted, DType type) {
  if (const auto* shape = std::get_if<Shape>(&wanted)) return exchange.create({type, *shape}, exchange.device());
  const auto& structure = std::get<BlockStructure>(wanted);
  return BlockTensor(structure, exchange.create({type, {structure.size()}}, exchange.device()));
}

/// The call must have a `dtype` if anything is wanted.
std::pair<std::optional<BlockStructure>, nb::object> block_einsum(nb::handle library, const Einsum& call,
                                                                  const Structures& structures,
                                                                  const nb::sequence& arrays,
                                                                  const std::optional<Wanted>& wanted) {
  Exchange exchange(library);
  std::vector<BlockOperand> operands;
  for (const std::optional<BlockStructure>& structure : structures) {
    Tensor tensor = exchange.read(arrays[operands.size()]);
    operands.push_back(structure ? BlockOperand(BlockTensor(*structure, std::move(tensor))) : std::move(tensor));
  }
  Options options = call.all_options();
  exchange.route(options);
  const BlockOperand result = wanted ? create(exchange, *wanted, call.dtype.value())
                                     : without_gil([&] { return einsum(call.expression(), operands, options); });
  if (wanted) without_gil([&] { einsum_into(call.expression(), operands, result, options); });
  if (const auto* dense = std::get_if<Tensor>(&result)) return {std::nullopt, exchange.array_of(*dense)};
  const auto& sparse = std::get<BlockTensor>(result);
  return {sparse.structure(), exchange.array_of(sparse.data())};
}

std::vector<BlockStructure::Block> blocks_of(const BlockStructure& structure) {
  std::vector<BlockStructure::Block> blocks(structure.block_count());
  for (std::size_t index = 0; index < blocks.size(); ++index) blocks[index] = structure.block(index);
  return blocks;
}

}  // namespace

void bind_blocks(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<BlockStructure>(module, "BlockStructure")
      .def(nb::init<std::vector<Shape>, const std::vector<BlockStructure::Block>&>())
      .def_prop_ro("sections", &BlockStructure::sections)
      .def_prop_ro("blocks", &blocks_of)
      .def_prop_ro("block_count", &BlockStructure::block_count)
      .def_prop_ro("shape", &BlockStructure::shape)
      .def_prop_ro("size", &BlockStructure::size)
      .def("equals", &BlockStructure::operator==)
      .def("united", &united);
  module.def("block_einsum", &block_einsum, "library"_a, "call"_a, "structures"_a, "arrays"_a, "wanted"_a.none());
}

}  // namespace ricci::python
