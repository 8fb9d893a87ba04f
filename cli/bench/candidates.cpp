#include "cli/bench/candidates.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace ricci::cli {

std::vector<std::string> candidate_rows(const Plan& plan) {
  const nlohmann::json steps = nlohmann::json::parse(plan.explain(ReportFormat::json)).at("steps");
  std::vector<std::string> rows;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    for (const nlohmann::json& candidate : steps[step].at("candidates")) {
      const auto text = [&](const char* key) { return candidate.at(key).get<std::string>(); };
      const auto microseconds = [&](const char* key) { return candidate.at(key).get<double>() * 1e6; };
      rows.push_back(fmt::format("{}\t{}\t{}\t{:.3f}\t{:.3f}\t{:d}", step, text("family"), text("schedule"),
                                 microseconds("predicted_seconds"), microseconds("measured_seconds"),
                                 candidate.at("chosen").get<bool>()));
    }
  }
  return rows;
}

}  // namespace ricci::cli
