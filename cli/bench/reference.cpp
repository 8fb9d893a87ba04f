#include "cli/bench/reference.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "cli/bench/pairwise.hpp"
#include "cli/support.hpp"

namespace ricci::cli {
namespace {

/// For each label, the positions that are sampled, or nothing if the label is summed. The samples are all
/// combinations of them, so they are the result of a smaller contraction.
using Grid = std::vector<std::vector<std::int64_t>>;

constexpr int grid_count = 4;
constexpr std::int64_t least_grid_samples = 4;
constexpr std::int64_t most_grid_samples = 1024;
constexpr double most_grid_work = 1 << 25;

/// The terms that one thread sums at a time.
constexpr std::int64_t terms_per_task = 1 << 14;

/// A contraction with sampled labels cut down to at most `most_grid_samples` results, or fewer if they are costly.
Contraction shrink(const Contraction& whole, std::mt19937_64& random) {
  Contraction part = whole;
  Term labels = whole.output;
  std::ranges::shuffle(labels, random);
  for (const std::size_t label : labels) part.extents[label] = 1;
  for (bool grew = true; grew;) {
    grew = false;
    for (const std::size_t label : labels) {
      Contraction larger = part;
      larger.extents[label] = std::min(2 * part.extents[label], whole.extents[label]);
      const std::int64_t samples = larger.size_of(larger.output);
      if (larger.extents == part.extents || samples > most_grid_samples) continue;
      if (samples > least_grid_samples && count_work(larger) > most_grid_work) continue;
      part = std::move(larger);
      grew = true;
    }
  }
  return part;
}

/// Tiles are most often wrong at their edges, so grid 0 holds the result's first corner, and grid 1 its last.
Grid choose_grid(const Contraction& whole, const Contraction& part, int number, std::mt19937_64& random) {
  Grid grid(whole.extents.size());
  for (const std::size_t label : whole.output) {
    const std::int64_t last = whole.extents[label] - 1;
    std::set<std::int64_t> positions;
    if (number < 2) positions.insert(number * last);
    std::uniform_int_distribution<std::int64_t> any_position(0, last);
    while (std::ssize(positions) < part.extents[label]) positions.insert(any_position(random));
    grid[label].assign(positions.begin(), positions.end());
  }
  return grid;
}

/// Where a dense tensor keeps its elements.
class Layout {
 public:
  /// An index along a label of `grid` stands for the position that the grid has there.
  Layout(const Term& term, const Contraction& contraction, Grid grid = {})
      : strides_(contraction.extents.size()), grid_(std::move(grid)) {
    grid_.resize(strides_.size());
    const Strides strides = row_major_strides(contraction.shape_of(term));
    for (std::size_t axis = 0; axis < term.size(); ++axis) strides_[term[axis]] += strides[axis];
  }

  std::int64_t stride(std::size_t label) const { return strides_[label]; }

  /// The offset of the n-th combination of `labels`, in row-major order.
  std::int64_t offset(std::int64_t n, const Term& labels, const Contraction& part) const {
    std::int64_t total = 0;
    for (std::size_t axis = labels.size(); axis > 0; --axis) {
      const std::size_t label = labels[axis - 1];
      const std::int64_t index = n % part.extents[label];
      n /= part.extents[label];
      total += strides_[label] * (grid_[label].empty() ? index : grid_[label][index]);
    }
    return total;
  }

 private:
  Strides strides_;
  Grid grid_;
};

template <class Value>
struct Factor {
  Layout layout;
  const std::vector<Value>* values;

  /// Only an operand can be shorter than its layout.
  Value at(std::int64_t offset) const {
    return (*values)[offset < std::ssize(*values) ? offset : offset % operand_period];
  }
};

template <class Value>
using Wide = std::conditional_t<Complex<Value>, std::complex<long double>, long double>;

/// The terms from `begin` to `end` of one element of a step's result.
template <class Value>
Wide<Value> sum_terms(const Factor<Value>& left, const Factor<Value>& right, const Step& step, const Contraction& part,
                      std::int64_t element, std::int64_t begin, std::int64_t end) {
  const std::int64_t left_base = left.layout.offset(element, step.kept, part);
  const std::int64_t right_base = right.layout.offset(element, step.kept, part);
  if (step.summed.empty()) return Wide<Value>(left.at(left_base)) * Wide<Value>(right.at(right_base));

  const std::size_t inner = step.summed.back();
  Wide<Value> sum = 0;
  for (std::int64_t term = begin; term < end;) {
    std::int64_t left_offset = left_base + left.layout.offset(term, step.summed, part);
    std::int64_t right_offset = right_base + right.layout.offset(term, step.summed, part);
    const std::int64_t row_end = std::min(end, (term / part.extents[inner] + 1) * part.extents[inner]);
    for (; term < row_end; ++term) {
      sum += Wide<Value>(left.at(left_offset)) * Wide<Value>(right.at(right_offset));
      left_offset += left.layout.stride(inner);
      right_offset += right.layout.stride(inner);
    }
  }
  return sum;
}

template <class Value>
std::vector<Value> multiply(const Factor<Value>& left, const Factor<Value>& right, Step step, const Contraction& part) {
  // Finding where a row starts costs far more than a term does, so rows run along the longest label.
  std::ranges::sort(step.summed, {}, [&](std::size_t label) { return part.extents[label]; });
  const std::int64_t elements = part.size_of(step.kept);
  const std::int64_t terms = part.size_of(step.summed);
  const std::int64_t pieces = (terms + terms_per_task - 1) / terms_per_task;
  std::vector<Wide<Value>> sums(elements * pieces);
#pragma omp parallel for
  for (std::int64_t task = 0; task < elements * pieces; ++task) {
    const std::int64_t begin = task % pieces * terms_per_task;
    sums[task] = sum_terms(left, right, step, part, task / pieces, begin, std::min(terms, begin + terms_per_task));
  }
  std::vector<Value> result(elements);
  for (std::int64_t element = 0; element < elements; ++element) {
    const auto first = sums.begin() + element * pieces;
    result[element] = static_cast<Value>(std::accumulate(first, first + pieces, Wide<Value>{}));
  }
  return result;
}

template <class Value>
std::vector<Value> evaluate_grid(const Contraction& whole, const Contraction& part, const Grid& grid,
                                 const std::vector<std::vector<Value>>& operands) {
  const std::vector<Value> one = {1};
  std::vector<Factor<Value>> factors = {{Layout({}, whole), &one}};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    factors.push_back({Layout(whole.inputs[i], whole, grid), &operands[i]});
  }
  const std::vector<Step> steps = order_steps(part);
  std::vector<std::vector<Value>> results(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    results[i] = multiply(factors[steps[i].left], factors[steps[i].right], steps[i], part);
    factors.push_back({Layout(steps[i].kept, part), &results[i]});
  }
  return results.back();
}

template <class Value>
std::vector<Value> widen_all(const Tensor& vector) {
  std::vector<Value> values(vector.size());
  with_element_type(vector.dtype(), [&]<class T>(T) {
    const auto* elements = static_cast<const T*>(vector.data());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if constexpr (Complex<Value>) {
        values[i] = widen(elements[i]);
      } else {
        values[i] = widen(elements[i]).real();
      }
    }
  });
  return values;
}

template <class Value>
std::vector<Sample> evaluate_as(const Contraction& whole, const std::vector<Tensor>& periods) {
  std::vector<std::vector<Value>> operands(periods.size());
  std::ranges::transform(periods, operands.begin(), widen_all<Value>);

  std::mt19937_64 random(whole.output.size());
  std::map<std::int64_t, Value> found;
  for (int number = 0; number < grid_count && std::ssize(found) < whole.size_of(whole.output); ++number) {
    const Contraction part = shrink(whole, random);
    const Grid grid = choose_grid(whole, part, number, random);
    const Layout output(whole.output, whole, grid);
    std::int64_t element = 0;
    for (const Value value : evaluate_grid(whole, part, grid, operands)) {
      found[output.offset(element++, whole.output, part)] = value;
    }
  }
  std::vector<Sample> samples;
  samples.reserve(found.size());
  for (const auto& [offset, value] : found) samples.push_back({offset, value});
  return samples;
}

}  // namespace

std::vector<Sample> evaluate_samples(const Contraction& contraction, const std::vector<Tensor>& periods) {
  return is_complex(periods.front().dtype()) ? evaluate_as<std::complex<double>>(contraction, periods)
                                             : evaluate_as<double>(contraction, periods);
}

}  // namespace ricci::cli
