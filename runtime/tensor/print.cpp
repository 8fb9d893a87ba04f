#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ostream>
#include <string>

#include "ricci/tensor.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/tensor/elements.hpp"

namespace ricci {
namespace {

constexpr std::int64_t most_elements_in_full = 1000;
constexpr std::int64_t edge_items = 3;

template <class T>
std::string format_element(T value) {
  if constexpr (runtime::Complex<T>) {
    return fmt::format("{}{:+}i", value.real(), value.imag());
  } else if constexpr (runtime::NarrowFloat<T>) {
    return fmt::format("{:.5g}", static_cast<float>(value));  // Five digits tell any two apart.
  } else {
    return fmt::format("{}", value);
  }
}

/// Lays out a tensor on the host, with its elements aligned in columns.
class Printer {
 public:
  explicit Printer(Tensor tensor) : tensor_(std::move(tensor)) {}

  std::string print() {
    print_axis(0, 0);  // This pass only finds the widest element.
    return print_axis(0, 0);
  }

 private:
  std::string print_element(std::int64_t offset) {
    std::string text;
    runtime::visit_element(tensor_.dtype(), [&]<class T>(T value) {
      std::memcpy(&value, static_cast<const T*>(tensor_.data()) + offset, sizeof(T));
      text = format_element(value);
    });
    width_ = std::max(width_, text.size());
    return fmt::format("{:>{}}", text, width_);
  }

  std::string print_axis(std::size_t axis, std::int64_t offset) {
    if (axis == tensor_.rank()) return print_element(offset);
    const std::size_t line_ends = std::min<std::size_t>(tensor_.rank() - axis - 1, 2);
    const std::string separator = ',' + std::string(line_ends, '\n') + std::string(line_ends > 0 ? axis + 1 : 1, ' ');
    const std::int64_t extent = tensor_.shape()[axis];
    const bool shortened = tensor_.size() > most_elements_in_full && extent > 2 * edge_items;

    std::string text = "[";
    for (std::int64_t index = 0; index < extent; ++index) {
      if (index > 0) text += separator;
      if (shortened && index == edge_items) {
        text += "..." + separator;
        index = extent - edge_items;
      }
      text += print_axis(axis + 1, offset + (index * tensor_.strides()[axis]));
    }
    return text + ']';
  }

  Tensor tensor_;
  std::size_t width_ = 1;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  if (tensor.size() == 0) return out << "[]";
  return out << Printer(runtime::is_host(tensor.device()) ? tensor : runtime::read_row_major(tensor)).print();
}

}  // namespace ricci
