#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/cuda/emit/description.hpp"
#include "codegen/cuda/nest/nest.hpp"
#include "codegen/cuda/nest/product.hpp"
#include "codegen/cuda/nest/tma_layout.hpp"
#include "codegen/implementation.hpp"
#include "compiler/analysis/online.hpp"

namespace ricci::cuda {

/// Puts together the source of one routine: its arguments, and the descriptions of its operands (device/operand.cuh),
/// its bodies (device/body.cuh) and its problem.
class Source {
 public:
  /// `entry` names both a function of the kernel library and the header that holds it.
  Source(const Nest& nest, std::string_view entry) : Source(nest, entry, entry) {}
  Source(const Nest& nest, std::string_view entry, std::string_view header)
      : nest_(nest), entry_(entry), header_(header) {}

  Description& problem() { return problem_; }

  void include(std::string_view header) { headers_.insert(header); }

  /// A new description, which the problem knows by its name.
  Description& part(std::string name);

  /// A new description for other descriptions to name.
  Description& helper(std::string name) { return parts_.emplace_back(std::move(name)); }

  Description& operand(std::string name, const Operand& operand, const VectorAccess& access);

  /// The body of the terms of some reductions, on vectors of this shape. The family hands it the loads in `held`,
  /// whether or not it needs them all. Its other inputs are described here, to be read from global memory.
  Description& terms(std::string name, const Body& body, const std::vector<std::size_t>& reductions, VectorShape vector,
                     const std::vector<std::size_t>& held = {});

  /// The same, but the body is first handed the totals so far, and gives them with its terms taken in.
  Description& steps(std::string name, const Body& body, const std::vector<std::size_t>& reductions, VectorShape vector,
                     const std::vector<std::size_t>& held = {});

  /// The same for a body whose values go to these outputs, from each point on the axes of `walked`.
  Description& results(std::string name, const Body& body, std::span<const Operand> outputs, const Axes& walked,
                       VectorShape vector, const std::vector<std::size_t>& held = {});

  /// The same for a body of any values. If there are several, they are the fields `v0`, `v1` and so on.
  /// Bodies that are given one name for that struct share it.
  Description& values(std::string name, const Body& body, VectorShape vector = {}, std::string record_name = {},
                      const std::vector<std::size_t>& held = {});

  /// A new description with the Value, `identity` and `combine` of a reduction.
  Description& reducer(std::string name, std::size_t reduction);

  /// Gives a description `repair(before, after)`, the factor for a follower's total when its peak moves. `compared` is
  /// any other reduction of the peak's type.
  Description& repair(Description& description, const ir::Follower& follower, std::size_t compared, Accuracy accuracy);

  /// The nest's own bodies, as `Term` and `Epilogue`.
  Description& term(VectorShape vector) { return steps("Term", nest_.term, nest_.sums, vector); }
  Description& epilogue(VectorShape vector, const std::vector<std::size_t>& held = {});

  /// The type of the results of these reductions: a struct, unless there is only one. A routine has one such struct.
  std::string totals(const std::vector<std::size_t>& reductions);

  /// An operand that the problem knows by its name, with `factor(x)`. The factor must not be compound.
  Description& factor(std::string name, const Factor& factor, const VectorAccess& access);

  /// The problem's `Term` for a product, whose `step` adds the term of two factors to a sum.
  Description& product_term(const Product& product);

  /// A new description, whose `step` adds a term to a sum of this reduction, or just gives the term if there is no
  /// reduction. It is handed the values of the term's `factors`.
  Description& step(std::string name, const ir::Scalar& term, std::optional<std::size_t> reduction,
                    std::span<const ir::Scalar> factors);

  /// Gives the problem a walk that covers whole axes, however long they are when it runs.
  Description& walk(std::string_view name, const Walk& walk) { return problem_.type(name, walk_type(walk)); }
  std::string walk_type(const Walk& walk);

  /// Gives the problem the walks over the four groups of a product, each as far as `extents`.
  void groups(const Product& product, const PerAxis& extents);

  /// Gives the problem `name(arguments)`, which is the start of some raw scratch memory.
  void scratch(std::string_view name, std::int64_t offset, bool is_written);

  /// Makes a tensor map one of the arguments. Gives a description that `map`, and `corner`, the place in it of a tile's
  /// first element.
  Description& map(Description& description, const Operand& operand, const TmaLayout& layout);

  /// `resident` blocks are to fit on a multiprocessor, which caps their registers.
  codegen::Routine routine(std::string_view family, std::string schedule, codegen::Geometry geometry,
                           std::int64_t resident) const;

 private:
  struct Field {
    std::string name;
    std::string type;
    codegen::Argument argument;
  };

  /// Makes a buffer one of the arguments, and returns its name.
  std::string declare(std::size_t buffer);

  Listing listing(std::span<const ir::Scalar> values, std::span<const Given> givens,
                  Accuracy accuracy = Accuracy::full);

  /// Gives `identity` and `combine` to a description whose `Value` is that of these reductions.
  void combiner(Description& description, const std::vector<std::size_t>& reductions);

  /// The one type, or else a struct with these fields.
  std::string record(std::string name, const std::vector<DType>& types, const std::vector<std::string>& fields);

  /// If the body's values are the terms of the reductions in `stepped`, it takes a step of each.
  Description& body(std::string name, const Body& body, VectorShape vector, const std::vector<std::size_t>& held,
                    const std::string& value_type, const std::vector<std::size_t>& stepped = {});

  /// A listing of the totals after a step of each reduction, given their names before it.
  Listing step_listing(const std::vector<std::size_t>& reductions, std::span<const ir::Scalar> terms,
                       std::string_view total, std::span<const Given> givens, Accuracy accuracy = Accuracy::full);

  const Nest& nest_;
  std::string entry_;
  std::string header_;
  std::set<std::string_view> headers_;
  std::vector<Field> arguments_;
  std::vector<codegen::TensorMap> tensor_maps_;
  std::deque<Description> records_;
  std::deque<Description> operands_;
  std::deque<Description> parts_;
  Description problem_{"Problem"};
};

/// "In0", "In1" and so on.
std::string input_name(std::size_t load);
std::vector<std::string> input_names(std::span<const std::size_t> loads);

}  // namespace ricci::cuda
