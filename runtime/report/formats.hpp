// A report in each of its forms.
#pragma once

#include <optional>
#include <string>

#include "ricci/plan.hpp"
#include "runtime/recipe/recipe.hpp"
#include "runtime/report/measure.hpp"

namespace ricci::runtime {

struct Report {
  const Plan& plan;
  const Recipe& recipe;
  std::optional<Measurement> measurement;
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);
std::string as_dot(const Report& report);
std::string as_html(const Report& report);

}  // namespace ricci::runtime
