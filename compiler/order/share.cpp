#include "compiler/order/share.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>

namespace ricci::order {
namespace {

/// With this many parts each, no rank has much more to do than another.
constexpr double enough_parts_each = 16;

class Sharer {
 public:
  Sharer(const Network& network, const compiler::Rates& rates, const SlicedTree& tree, std::size_t ranks)
      : network_(network), rates_(rates), tree_(tree), path_(path_of(network, tree.pairs)), ranks_(ranks) {}

  Sharing run() const {
    const auto ranks = static_cast<double>(ranks_);
    Sharing best{.seconds = HUGE_VAL};
    for (std::optional<Thicknesses> part = network_.extents; part; part = cut_further(*part)) {
      const double parts = count_slices(network_, *part);
      const double seconds = std::ceil(parts / ranks) * total(step_seconds(*part));
      if (best.thicknesses.empty() || seconds < best.seconds) best = {*part, seconds};
      if (std::fmod(parts, ranks) == 0 || parts >= enough_parts_each * ranks) break;
    }
    return best;
  }

 private:
  static double total(const std::vector<double>& seconds) { return std::reduce(seconds.begin(), seconds.end()); }

  /// In all the slices of one part.
  std::vector<double> step_seconds(const Thicknesses& part) const {
    Network whole = network_;
    whole.extents = part;
    Network slice = whole;
    std::ranges::transform(part, tree_.thicknesses, slice.extents.begin(), std::ranges::min);
    const double slices = count_slices(whole, slice.extents);
    const std::vector<bool> varies = varying_values(whole, slice.extents, path_);
    std::vector<double> seconds;
    for (const Work& work : work_of(slice, path_)) {
      const double runs = varies[network_.operands.size() + seconds.size()] ? slices : 1;
      seconds.push_back(runs * rates_.seconds(work.flops, work.bytes));
    }
    return seconds;
  }

  /// The labels that are sliced anyway, and those of the costliest step.
  std::set<Label> candidates(const Thicknesses& part) const {
    const std::vector<double> seconds = step_seconds(part);
    const Step& costliest = path_[static_cast<std::size_t>(std::ranges::max_element(seconds) - seconds.begin())];
    std::set<Label> labels(costliest.kept.begin(), costliest.kept.end());
    labels.insert(costliest.summed.begin(), costliest.summed.end());
    for (Label label = 0; label < part.size(); ++label) {
      if (tree_.thicknesses[label] < part[label]) labels.insert(label);
    }
    return labels;
  }

  /// A part is whole slices, or else lies within one.
  double thinner(Label label, double thickness, double factor) const {
    const double slice = tree_.thicknesses[label];
    const double unit = thickness > slice ? slice : 1;
    return std::ceil(std::ceil(thickness / unit) / factor) * unit;
  }

  /// Cuts one label in two, or in as many as would give all ranks the same number of parts: whichever adds least work.
  std::optional<Thicknesses> cut_further(const Thicknesses& part) const {
    const double parts = count_slices(network_, part);
    const double work = parts * total(step_seconds(part));
    const std::size_t missing = ranks_ / std::gcd(static_cast<std::size_t>(parts), ranks_);
    std::optional<Thicknesses> best;
    double best_score = HUGE_VAL;
    for (const Label label : candidates(part)) {
      for (const std::size_t factor : {missing, std::size_t{2}}) {
        Thicknesses after = part;
        after[label] = thinner(label, part[label], static_cast<double>(factor));
        const double more = count_slices(network_, after);
        if (more == parts) continue;
        const double score = std::log(more * total(step_seconds(after)) / work) / std::log(more / parts);
        if (score < best_score) std::tie(best, best_score) = std::pair(std::move(after), score);
      }
    }
    return best;
  }

  const Network& network_;
  const compiler::Rates& rates_;
  const SlicedTree& tree_;
  Path path_;
  std::size_t ranks_;
};

}  // namespace

Sharing share_out(const Network& network, const compiler::Rates& rates, const SlicedTree& tree, std::size_t ranks) {
  return Sharer(network, rates, tree, ranks).run();
}

}  // namespace ricci::order
