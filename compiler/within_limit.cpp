#include "compiler/within_limit.hpp"

#include <algorithm>
#include <utility>

#include "compiler/support/fail.hpp"

namespace ricci::compiler {
namespace {

/// The search knows only an estimate of the workspace. If that was too low, the room shrinks, faster each time.
constexpr int max_sliced_attempts = 7;
constexpr double first_shrinking = 15.0 / 16;

double seconds_of(const Lowered& lowered, const CostModelFor& costs) {
  const std::vector<double> runs = count_runs(lowered.loops, lowered.steps.size());
  double seconds = 0;
  for (std::size_t step = 0; step < runs.size(); ++step) {
    const ir::Kernel& kernel = lowered.steps[step].kernel;
    CostModel model = costs(kernel.stages.empty() ? DType::f32 : kernel.stages.front().body.type);
    if (kernel.stages.size() != 1 || kernel.loads.size() > 2) model.flops_per_second = model.operations_per_second;
    seconds += runs[step] * model.seconds(flops(kernel), bytes_moved(kernel));
  }
  return seconds;
}

class Fitter {
 public:
  Fitter(std::int64_t limit, const Attempts& attempts) : limit_(limit), attempts_(attempts) {}

  /// Of the attempts that do not depend on the limit, so that this limit is sure to work.
  std::int64_t least_bytes() const { return least_bytes_; }

  bool fits(const Attempt& attempt) {
    least_bytes_ = std::min(least_bytes_, attempt.workspace_bytes);
    return attempt.workspace_bytes <= limit_;
  }

  /// Rules out the largest temporary, again and again. Taking a sixteenth off keeps the number of attempts small.
  std::optional<Attempt> tighten(std::optional<Attempt> attempt, order::Excess excess) {
    while (attempt && !fits(*attempt)) {
      const std::int64_t largest = attempt->largest_temporary;
      attempt = largest > 0 ? attempts_.whole({largest - largest / 16 - 1, excess}) : std::nullopt;
    }
    return attempt;
  }

  std::optional<Attempt> slice() const {
    Room room{static_cast<double>(limit_), static_cast<double>(limit_)};
    double shrinking = first_shrinking;
    for (int tries = 0; tries < max_sliced_attempts && room.bytes >= 0; ++tries) {
      std::optional<Attempt> attempt = attempts_.sliced(room, true);
      if (!attempt || attempt->workspace_bytes <= limit_) return attempt;
      room.bytes =
          std::min(room.bytes * shrinking, room.bytes - static_cast<double>(attempt->workspace_bytes - limit_));
      shrinking *= shrinking;
    }
    return std::nullopt;
  }

  std::optional<Attempt> slice_finest() {
    std::optional<Attempt> attempt = attempts_.sliced({}, false);
    return attempt && fits(*attempt) ? attempt : std::nullopt;
  }

 private:
  std::int64_t limit_;
  const Attempts& attempts_;
  std::int64_t least_bytes_ = INT64_MAX;
};

}  // namespace

Lowered lower_within(std::int64_t limit, const Attempts& attempts, const CostModelFor& costs) {
  Fitter fitter(limit, attempts);
  std::optional<Attempt> whole;
  if (attempts.whole) {
    whole = attempts.whole({max_temporary_bytes});
    if (whole && fitter.fits(*whole)) return whole->lower();
    whole = fitter.tighten(std::move(whole), order::Excess::avoid);
    for (const order::Excess excess : {order::Excess::chain, order::Excess::unfactor}) {
      if (whole || (excess == order::Excess::chain && !costs(DType::f32).chain_seconds)) continue;
      whole = fitter.tighten(attempts.whole({max_temporary_bytes, excess}), excess);
    }
  }
  std::optional<Attempt> sliced = attempts.sliced ? fitter.slice() : std::nullopt;
  const std::int64_t least_whole = fitter.least_bytes();
  if (attempts.sliced && !sliced && !whole) sliced = fitter.slice_finest();

  std::vector<Lowered> ways;
  if (whole) ways.push_back(whole->lower());
  if (sliced) ways.push_back(sliced->lower());
  if (!ways.empty()) {
    return std::move(*std::ranges::min_element(ways, {}, [&](const Lowered& way) { return seconds_of(way, costs); }));
  }
  if (fitter.least_bytes() == INT64_MAX) {
    fail(ErrorKind::memory, "every order of contraction that was found needs a temporary of more than 2^48 bytes");
  }
  const bool is_sliced = fitter.least_bytes() < least_whole && least_whole != INT64_MAX;
  fail(ErrorKind::memory, "no order of contraction fits the memory limit of {} bytes: a limit of {} bytes would do{}",
       limit, fitter.least_bytes(), is_sliced ? fmt::format(" in thin slices, and {} with none", least_whole) : "");
}

}  // namespace ricci::compiler
