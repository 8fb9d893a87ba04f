#include "compiler/shape_free/form.hpp"

#include <fmt/format.h>
#include <numeric>

namespace ricci::shape_free {

Catalog::Catalog(std::span<const Form> all, const Machine& runs_them) : forms(all), machine(runs_them) {
  for (const Form& form : forms) ++starts_.at(form.kind() + 1);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

std::string to_string(const Form& form) {
  constexpr std::array operations = {"clear", "copy", "sum", "product"};
  std::string text = fmt::format("{} of {} to {},", operations.at(static_cast<std::size_t>(form.operation)),
                                 to_string(form.input), to_string(form.output));
  for (const FormAxis& axis : std::span(form.axes).first(form.rank)) {
    text += ' ';
    for (const Stride stride : axis.strides) text += stride_letters[static_cast<std::size_t>(stride)];
  }
  return text;
}

}  // namespace ricci::shape_free
