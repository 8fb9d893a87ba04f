#include "compiler/shape_free/form.hpp"

#include <fmt/format.h>

namespace ricci::shape_free {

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
