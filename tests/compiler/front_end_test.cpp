#include "compiler/frontend/build_program.hpp"
#include "compiler/frontend/syntax/einsum.hpp"
#include "tests/compiler/lowering.hpp"

namespace ricci::test {
namespace {

std::string definition(Expression expression, std::string_view inputs, std::optional<DType> dtype = {}) {
  const ir::Program program = compiler::build_program(expression, {.inputs = specs(inputs), .dtype = dtype});
  verify(program);
  return to_string(program, program.definitions.at(0));
}

std::string syntax_error(Expression expression) { return refusal(ErrorKind::syntax, expression, {}); }

std::string shape_error(Expression expression, std::string_view inputs) {
  return refusal(ErrorKind::shape, expression, {specs(inputs)});
}

/// A message with its quotation of the text and its carets.
std::string message(std::string_view cause, std::string_view text, std::string_view carets) {
  return fmt::format("{}\n  {}\n  {}", cause, text, carets);
}

TEST_CASE("an einsum becomes one definition", "[compiler]") {
  CHECK(definition("ij,jk", "f32[2,3] f32[3,4]") == "out[i,k] = sum[j](in0[i,j] * in1[j,k])");
  CHECK(definition("aB", "f32[2,3]") == "out[B,a] = in0[a,B]");
  CHECK(definition("ii,->i", "f32[2,2] f32[]") == "out[i] = in0[i,i] * in1[]");
  CHECK(definition("i...,...", "f32[2,3,1] f32[4]") == "out[_2,_1,i] = in0[i,_2,0] * in1[_1]");
  CHECK(definition("i...->i", "f32[2,3]") == "out[i] = sum[_1](in0[i,_1])");
  CHECK(definition("β𝑥,𝑥行", "f32[2,3] f32[3,4]") == "out[β,行] = sum[𝑥](in0[β,𝑥] * in1[𝑥,行])");
  CHECK(definition(LabelLists{{{70, 5}, {5, -1, 9}}}, "f32[2,3] f32[3,5,4]") ==
        "out[_1,i9,i70] = sum[i5](in0[i70,i5] * in1[i5,_1,i9])");
  CHECK(definition(LabelLists{{{0}}, LabelLists::Term{}}, "f32[2]") == "out[] = sum[i0](in0[i0])");
}

TEST_CASE("spaces, line ends and a byte-order mark mean nothing", "[compiler]") {
  CHECK(definition("\uFEFFi j,\tj\u00A0-> i\r\n", "f32[2,3] f32[3]") == definition("ij,j->i", "f32[2,3] f32[3]"));
}

TEST_CASE("every symbol of opt_einsum is a label", "[compiler]") {
  CHECK(definition("i×,×÷", "f32[2,3] f32[3,4]") == "out[i,U+00F7] = sum[U+00D7](in0[i,U+00D7] * in1[U+00D7,U+00F7])");
  CHECK(labels_in("\uFEFFa\u0301 \u2003,…→").inputs ==
        decltype(LabelLists::inputs){{'a', 0x301, 0x2003}, {U'…', U'→'}});
  CHECK(labels_in("\u2003→").output == LabelLists::Term{0x2003, U'→'});
  CHECK(labels_in("i\u2003j").output == LabelLists::Term{'i', 'j'});
}

TEST_CASE("every factor is converted before any is multiplied", "[compiler]") {
  CHECK(definition(",,", "i8[] i8[] f64[]") == "out[] = f64(in0[]) * f64(in1[]) * in2[]");
  CHECK(definition(",", "bf16[] u8[]") == "out[] = f32(in0[]) * f32(in1[])");
  CHECK(definition(",", "f64[] f16[]", DType::f16) == "out[] = f32(f16(in0[])) * f32(in1[])");
  CHECK(lower(",", "bf16[] u8[]").outputs == specs("bf16[]"));
  CHECK(lower(",", "f32[] f32[]", {.dtype = DType::c128}).outputs == specs("c128[]"));
}

TEST_CASE("a malformed text is refused with a caret", "[compiler]") {
  CHECK(syntax_error("αβ,β1") == message("'1' is not a label: labels are letters", "αβ,β1", "    ^"));
  CHECK(syntax_error("i·j") == message("U+00B7 is not a label: labels are letters", "i·j", " ^"));
  CHECK(syntax_error("i\n\x1B") == message("U+001B is not a label: labels are letters", "i ?", "  ^"));
  CHECK(syntax_error("i..j") == message("an ellipsis is written as three dots, '...'", "i..j", " ^"));
  CHECK(syntax_error("i…") == message("an ellipsis is written as three dots, '...'", "i…", " ^"));
  CHECK(syntax_error("i- >i") == message("the arrow is written '->'", "i- >i", " ^"));
  CHECK(syntax_error("i→i") == message("the arrow is written '->'", "i→i", " ^"));
  CHECK(syntax_error("...i...") == message("a term may hold only one '...'", "...i...", "^   ^"));
  CHECK(syntax_error("i->i->i") == message("'->' may stand only once", "i->i->i", " ^  ^"));
  CHECK(syntax_error("ij->i,j") == message("there is only one output, so ',' cannot follow '->'", "ij->i,j", "     ^"));
  CHECK(syntax_error("ij->ii") == message("label i is repeated in the output", "ij->ii", "    ^^"));
  CHECK(syntax_error("ij->k") == message("output label k is in no operand", "ij->k", "    ^"));
  for (const char* text : {"i\xE9", "i\x80", "i\xC1\xA9", "i\xED\xA0\x80", "i\xF4\x90\x80\x80", "i\xE2j"}) {
    CHECK(syntax_error(text).starts_with("the expression is not valid UTF-8\n  i?"));
  }
}

TEST_CASE("malformed label lists are refused with a caret", "[compiler]") {
  CHECK(syntax_error(LabelLists{}) == "the label lists name no operand");
  CHECK(syntax_error(LabelLists{{{0, -2}}}) ==
        message("label -2 is negative: labels start at 0, and -1 is the ellipsis", "[0,-2", "   ^"));
  CHECK(syntax_error(LabelLists{{{0}, {1}}, {{7}}}) ==
        message("output label 7 is in no operand", "[0],[1]->[7", "          ^"));
}

TEST_CASE("operands that do not fit the text are refused with a caret", "[compiler]") {
  CHECK(shape_error("i,", "f32[2]") == message("the expression has 2 terms but was given 1 operand", "i,", "  ^"));
  CHECK(shape_error("i", "f32[2] f32[2]") == message("the expression has 1 term but was given 2 operands", "i", "^"));
  CHECK(shape_error("i,ij", "f32[2] f32[2]") ==
        message("operand 1 has rank 1, but its term needs rank 2", "i,ij", "  ^^"));
  CHECK(shape_error("...i", "f32[]") ==
        message("operand 0 has rank 0, but its term needs rank 1 or more", "...i", "^  ^"));
  CHECK(shape_error("ij,jk", "f32[2,3] f32[4,2]") ==
        message("label j is 3 in operand 0 (axis 1) but 4 in operand 1 (axis 0)", "ij,jk", " ^ ^"));
  CHECK(shape_error("i,i,i", "f32[1] f32[0] f32[2]") ==
        message("label i is 0 in operand 1 (axis 0) but 2 in operand 2 (axis 0)", "i,i,i", "  ^ ^"));
  CHECK(shape_error("ii", "f32[1,3]") ==
        message("operand 0 has no diagonal along 'i', which is 1 at axis 0 but 3 at axis 1", "ii", "^^"));
  CHECK(shape_error("...,...", "f32[5,2] f32[3]") ==
        message("an axis of '...' is 2 in operand 0 (axis 1) but 3 in operand 1 (axis 0)", "...,...", "^   ^"));
  CHECK(refusal(ErrorKind::shape, ",i", {{Spec{}, Spec{DType::f32, {-1}}}}) ==
        "operand 1 has the negative extent -1 on axis 0");
}

TEST_CASE("a long text is quoted only around its carets", "[compiler]") {
  const std::string side(30, ' ');
  const std::string text = std::string(1000, ' ') + '?' + std::string(1000, ' ');
  CHECK(syntax_error(text) == message("'?' is not a label: labels are letters", " [..] " + side + '?' + side + " [..] ",
                                      "      " + side + '^'));
}

TEST_CASE("an output or a type that cannot take the result is refused", "[compiler]") {
  const auto output_error = [](ErrorKind kind, std::string_view outputs) {
    const std::vector<Spec> given = specs(outputs);
    return refusal(kind, "ij->ij", {specs("c64[2,3]"), {given.begin(), given.end()}});
  };
  CHECK(output_error(ErrorKind::shape, "c64[3,2]") == "the output has the shape [3,2], but the result's is [2,3]");
  CHECK(output_error(ErrorKind::shape, "c64[2,3] c64[2,3]") == "an einsum has one output but was given 2");
  CHECK(output_error(ErrorKind::type, "f64[2,3]") ==
        "the result is c64, and storing it in an output of f64 would drop its imaginary part");
  CHECK(output_error(ErrorKind::argument, "c64[2,3]:[2,-1]") ==
        "the output may overlap itself: with the shape [2,3] and the strides [2,-1], axis 0 needs a stride of at least "
        "3");
  CHECK(output_error(ErrorKind::argument, "c64[2,3]:[0,1]").starts_with("the output may overlap itself"));
  CHECK(lower("ij->ij", "f32[1,3]", {.outputs = {parse_spec("f32[1,3]:[0,-1]")}}).steps.size() == 1);
  CHECK(refusal(ErrorKind::type, ",", {.inputs = specs("f32[] c64[]"), .dtype = DType::f64}) ==
        "operand 1 is c64, and converting it to the requested f64 would drop its imaginary part");
}

TEST_CASE("input past a limit is refused, and input at it is not", "[compiler]") {
  const auto limit_error = [](Expression expression, std::vector<Spec> inputs = {}) {
    return refusal(ErrorKind::limit, expression, {std::move(inputs)});
  };
  const Spec widest{DType::f32, Shape(max_rank, 1)};
  CHECK(lower(std::string(max_rank, 'i'), {{widest}}).steps.size() == 1);
  CHECK(limit_error(std::string(max_rank + 1, 'i')).starts_with("a term has more labels than the limit of 64\n"));
  CHECK(limit_error("...", {{DType::f32, Shape(max_rank + 1, 1)}}) == "operand 0 has rank 65, but the limit is 64");
  CHECK(limit_error("...,i", {widest, {DType::f32, {2}}}) == "the result has rank 65, but the limit is 64");

  CHECK(lower(std::string(max_text_bytes, ' '), "f32[]").steps.size() == 1);
  CHECK(limit_error(std::string(max_text_bytes + 1, ' ')) ==
        "the expression has 1048577 bytes, but the limit is 1048576");
  CHECK(limit_error(std::string(syntax::max_operands, ',')) ==
        "the expression has more operands than the limit of 10000");
  CHECK(limit_error(chain(syntax::max_operands + 1)) == "the expression has more operands than the limit of 10000");

  CHECK(limit_error("i,j", specs("i8[4294967296] i8[4294967296]")).starts_with("the result has the shape"));
  CHECK(limit_error("ij,jk", specs("i8[4194304,4194304] i8[4194304,4194304]")) ==
        "the step out[i,k] = sum[j](in0[i,j] * in1[j,k]) is past the limit of 2^62 terms");
}

}  // namespace
}  // namespace ricci::test
