#pragma once

#include <string_view>
#include <vector>

#include "cli/bench/bench.hpp"
#include "cli/bench/suite.hpp"
#include "ricci/plan.hpp"

namespace ricci::cli {

/// A type that cases can run in.
struct Arithmetic {
  std::string_view name;
  DType dtype;
  std::string_view rate;  ///< Which of a device's rates bounds its products.
  double tolerance;       ///< The largest error that still counts as right.
};

/// A case, and how to run it.
struct Job {
  Case test;
  Arithmetic arithmetic;
  Options options;
};

/// The cases of the suite that pass the filter. There is at least one.
std::vector<Job> select_jobs(const BenchRequest& request, const Options& options);

Plan compile_job(const Job& job);

}  // namespace ricci::cli
