#include "runtime/operations/view.hpp"

#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"
#include "compiler/support/text.hpp"

namespace ricci::operations {

Labels parse_labels(std::string_view text, std::string_view owner) {
  Labels labels;
  for (std::size_t offset = 0; offset < text.size();) {
    const std::optional<Character> character = decode(text.substr(offset));
    if (!character) fail(ErrorKind::syntax, "the labels of {} are not UTF-8", owner);
    if (is_letter(character->code)) {
      if (labels.size() == max_rank) fail(ErrorKind::limit, "{} has more than {} labels", owner, max_rank);
      labels.emplace_back(text.substr(offset, character->bytes));
    } else if (!is_space(character->code)) {
      fail(ErrorKind::syntax, "each label of {} must be one letter, as in \"ijk\"{}", owner, point_at(text, {offset}));
    }
    offset += character->bytes;
  }
  return labels;
}

View view_of(std::string name, const Operand& operand) {
  Labels labels = parse_labels(operand.labels, name);
  if (labels.size() != operand.tensor.rank()) {
    fail(ErrorKind::shape, "{} has rank {}, but {}: \"{}\"", name, operand.tensor.rank(),
         counted(labels.size(), "label"), fmt::join(labels, ""));
  }
  return {std::move(name), operand.tensor, std::move(labels), operand.op};
}

View view_of(std::string name, const Destination& destination) {
  return view_of(std::move(name), Operand(destination.tensor, destination.labels));
}

}  // namespace ricci::operations
