#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

/// A problem with copies of all that it borrows, for work that may outlive its caller.
class OwnedProblem {
 public:
  explicit OwnedProblem(const Problem& given)
      : text_(given.expression.text()),
        inputs_(given.inputs.begin(), given.inputs.end()),
        outputs_(given.outputs.begin(), given.outputs.end()),
        precompiled_(given.precompiled),
        problem_(given) {
    const LabelLists* labels = given.expression.labels();
    problem_.expression = labels != nullptr ? Expression(labels_.emplace(*labels)) : Expression(text_);
    problem_.inputs.assign(inputs_.begin(), inputs_.end());
    problem_.outputs.assign(outputs_.begin(), outputs_.end());
    problem_.precompiled = precompiled_;
    if (given.order != nullptr) problem_.order = &order_.emplace(*given.order);
  }

  OwnedProblem(const OwnedProblem&) = delete;
  OwnedProblem& operator=(const OwnedProblem&) = delete;

  const Problem& get() const { return problem_; }

 private:
  std::string text_;
  std::optional<LabelLists> labels_;
  std::vector<Spec> inputs_;
  std::vector<Spec> outputs_;
  std::string precompiled_;
  std::optional<Order> order_;
  Problem problem_;
};

}  // namespace ricci::runtime
