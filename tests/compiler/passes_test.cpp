#include <algorithm>

#include "tests/compiler/lowering.hpp"
#include "tests/support/check.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_problem.hpp"

namespace ricci::test {
namespace {

using compiler::Location;
using compiler::Lowered;

std::vector<std::size_t> axis_counts(const Lowered& lowered) {
  std::vector<std::size_t> counts;
  counts.reserve(lowered.steps.size());
  for (const compiler::Step& step : lowered.steps) counts.push_back(step.kernel.axes.size());
  return counts;
}

/// Replays the steps on the workspace: each must read just what one earlier step wrote, with no write in between.
bool workspace_is_sound(const Lowered& lowered) {
  struct Span {
    std::int64_t begin;
    std::int64_t end;
  };
  std::vector<Span> live;
  for (const compiler::Step& step : lowered.steps) {
    if (const Location& result = step.buffers.back(); result.region == Location::Region::workspace) {
      const Span written{result.offset, result.offset + static_cast<std::int64_t>(
                                                            bytes_touched(step.kernel, step.kernel.stores[0].access))};
      const auto meets = [&](const Span& other) { return other.begin < written.end && written.begin < other.end; };
      if (written.begin % compiler::workspace_alignment != 0 || written.end > lowered.workspace_bytes ||
          std::ranges::any_of(live, meets)) {
        return false;
      }
      live.push_back(written);
    }
    for (const Location& read : std::span(step.buffers).first(step.buffers.size() - 1)) {
      const auto is_read = [&](const Span& span) { return span.begin == read.offset; };
      if (read.region == Location::Region::workspace && std::erase_if(live, is_read) != 1) return false;
    }
  }
  return live.empty();
}

/// The least limit that the compiler accepts, by its own account.
std::int64_t least_limit(Expression expression, compiler::Request request, const compiler::CostModel& costs = h100()) {
  request.memory_limit = 0;
  try {
    return compiler::lower_expression(expression, request, costs).workspace_bytes;
  } catch (const Error& error) {
    const std::string message = error.what();
    return std::stoll(message.substr(message.rfind("limit of ") + 9));
  }
}

TEST_CASE("an empty output takes no step, and an empty sum stores zeros", "[compiler]") {
  CHECK(lower("ij,j", "f32[0,3] f32[3]").steps.empty());
  CHECK(lower("ij,j", "f32[0,3] f32[3]").outputs == specs("f32[0]"));
  const Lowered zeros = lower("ij,jk,kl", "f32[2,0] f32[0,9] f32[9,3]", {.overlaps = {{}}});
  REQUIRE(zeros.steps.size() == 1);
  CHECK(to_string(zeros.steps[0].kernel) == "out0[i0] = 0\nwhere i0 < 6; out0: f32");
}

TEST_CASE("transposes, diagonals and broadcasts are only subscripts", "[compiler]") {
  CHECK(steps_of(lower("jii,kbj->kbi", "f32[4,3,3] f32[5,2,1]", {})).size() == 1);
  CHECK(steps_of(lower("ij->ji", "bf16[2,3]")) == Lines{"out[j,i] = in0[i,j]"});
  CHECK(steps_of(lower("ab,->ab", "f32[2,2] f32[]")) == Lines{"out[a,b] = in0[a,b] * in1[]"});
  CHECK(steps_of(lower("ij,jk", "f32[2,1] f32[1,3]")) == Lines{"out[i,k] = in0[i,0] * in1[0,k]"});
}

TEST_CASE("an axis with stride 0 is absent from its operand", "[compiler]") {
  CHECK(steps_of(lower("bij,jk,bk->bi", "f32[9000,64,4096]:[0,4096,1] f32[4096,64] f32[9000,64]")) ==
        Lines{"t0[i,k] = sum[j](in0[0,i,j] * in1[j,k])", "out[b,i] = sum[k](t0[i,k] * in2[b,k])"});
}

TEST_CASE("a sum that is the same along an axis is computed once where that pays", "[compiler]") {
  const std::string_view large = "f32[64,999,999]:[0,999,1] f32[999,999]";
  CHECK(steps_of(lower("bij,jk->bik", large)) ==
        Lines{"t0[i,k] = sum[j](in0[0,i,j] * in1[j,k])", "out[b,i,k] = t0[i,k]"});
  CHECK(steps_of(lower("bij,jk->ik", large)) ==
        Lines{"t0[i,k] = sum[j](in0[0,i,j] * in1[j,k])", "out[i,k] = sum[b](t0[i,k])"});
  CHECK(lower("bij,jk->bik", large, {.memory_limit = 0}).steps.size() == 1);
  CHECK(lower("bij,jk->bik", "f32[2,3,3]:[0,3,1] f32[3,3]").steps.size() == 1);
}

TEST_CASE("a private label is summed first where that pays", "[compiler]") {
  CHECK(steps_of(lower("ijx,jk->ik", "f32[999,999,64] f32[999,999]")) ==
        Lines{"t0[i,j] = sum[x](in0[i,j,x])", "out[i,k] = sum[j](t0[i,j] * in1[j,k])"});
  CHECK(lower("ijx,jk->ik", "f32[3,3,3] f32[3,3]").steps.size() == 1);
}

TEST_CASE("16-bit floats keep their temporaries in f32", "[compiler]") {
  const Lowered lowered = lower("ij,jk,k", "bf16[99,99] bf16[99,99] bf16[99]");
  CHECK(steps_of(lowered) ==
        Lines{"t0[j] = sum[k](f32(in1[j,k]) * f32(in2[k]))", "out[i] = sum[j](f32(in0[i,j]) * t0[j])"});
  CHECK(lowered.workspace_bytes == 4 * 99);
  CHECK(lowered.outputs == specs("bf16[99]"));
}

TEST_CASE("an operand that must be rounded is rounded in a step of its own", "[compiler]") {
  CHECK(steps_of(lower("ij,j", "f16[2,3] f64[3]", {.dtype = DType::f16})) ==
        Lines{"t0[j] = f16(in1[j])", "out[i] = sum[j](f32(in0[i,j]) * f32(t0[j]))"});
}

TEST_CASE("an output that aliases an input is copied only if its step reads one", "[compiler]") {
  const Lowered product = lower("ij,jk", "f32[2,2] f32[2,2]", {.outputs = {parse_spec("f64[2,2]")}, .overlaps = {{}}});
  CHECK(steps_of(product) == Lines{"t0[i,k] = sum[j](in0[i,j] * in1[j,k])", "out[i,k] = t0[i,k]"});
  CHECK(product.workspace_bytes == 32);
  CHECK(lower("ix,jy->ij", "f32[999,999] f32[999,999]", {.overlaps = {{}}}).steps.size() == 3);
}

TEST_CASE("each buffer has its place and its alignment", "[compiler]") {
  const Lowered lowered =
      lower("ij,jk,k", "f32[99,99]@4 f32[99,99]@64 f32[99]@8", {.outputs = {parse_spec("f32[99]@8")}});
  REQUIRE(lowered.steps.size() == 2);
  CHECK(lowered.steps[0].buffers ==
        std::vector<Location>{{Location::Region::input, 1}, {Location::Region::input, 2}, {}});
  CHECK(lowered.steps[0].kernel.buffers ==
        std::vector<ir::Buffer>{{DType::f32, 16}, {DType::f32, 8}, {DType::f32, 16}});
  CHECK(lowered.steps[1].buffers ==
        std::vector<Location>{{Location::Region::input, 0}, {}, {Location::Region::output, 0}});
  CHECK(lowered.steps[1].kernel.buffers == std::vector<ir::Buffer>{{DType::f32, 4}, {DType::f32, 16}, {DType::f32, 8}});
}

TEST_CASE("temporaries are laid out so that axes merge", "[compiler]") {
  // Whatever the order of the labels or of the memory, a, b and c stay one axis through both products.
  CHECK(axis_counts(lower("abci,ij,jk->abck", "f32[64,64,64,512] f32[512,4] f32[4,512]")) == Counts{3, 3});
  CHECK(axis_counts(lower("abci,ij,jk->abck", "f32[64,64,64,512]:[1,4096,64,262144] f32[512,4] f32[4,512]",
                          {.outputs = {parse_spec("f32[64,64,64,512]:[1,4096,64,262144]")}})) == Counts{3, 3});
  // The summed axes x and y of the temporary follow the large operand that they meet.
  CHECK(axis_counts(lower("x,y,iyx->i", "f32[64] f32[64] f32[9999,64,64]", {})).back() == 2);
}

TEST_CASE("the workspace is reused, and never while it is still needed", "[compiler]") {
  // A vector through 40 matrices needs two temporaries at a time.
  compiler::Request request{std::vector<Spec>(40, parse_spec("f32[4096,4096]"))};
  request.inputs.front() = parse_spec("f32[2,4096]");
  const Lowered vectors = lower(chain(40), request);
  CHECK(vectors.workspace_bytes == 2 * 2 * 4096 * 4);
  CHECK(workspace_is_sound(vectors));

  for (const Problem& problem : random_problems(0, 200, {.size = 1 << 28, .max_operands = 8})) {
    CAPTURE(to_string(problem));
    CHECK(workspace_is_sound(lower(problem.expression, {.inputs = problem.inputs, .overlaps = {{}}})));
  }
}

TEST_CASE("a memory limit changes the order, where that is faster than slices", "[compiler]") {
  const std::string_view inputs = "f32[20,15] f32[15,200] f32[200,15]";
  const compiler::Request request{.inputs = specs(inputs), .memory_limit = 15 * 15 * 4};
  CHECK(lower_apart("ab,bc,cd", inputs, request).loops.empty());
  CHECK(lower_apart("ab,bc,cd", inputs, request).workspace_bytes == 15 * 15 * 4);
}

TEST_CASE("a memory limit slices the best order, where that costs little", "[compiler]") {
  const std::string_view inputs = "f32[200,1500] f32[1500,20000] f32[20000,1500]";
  const Lowered cheapest = lower("ab,bc,cd", inputs);
  const Lowered smaller = lower("ab,bc,cd", inputs, {.memory_limit = cheapest.workspace_bytes - 1});
  CHECK(smaller.order.path == cheapest.order.path);
  CHECK(smaller.order.slices.size() == 1);
  CHECK(smaller.loops.at(0).overhead < 1.001);
  CHECK(smaller.workspace_bytes < cheapest.workspace_bytes);
}

TEST_CASE("a memory limit with no room for a slice leaves steps unfactored, if that costs little", "[compiler]") {
  const Lowered lowered =
      lower_apart("ab,cbe,ae->ac", "f64[100000,100] f64[20,100,100] f64[100000,100]", {.memory_limit = 0});
  CHECK(steps_of(lowered) == Lines{"out[a,c] = sum[b,e](in0[a,b] * in1[c,b,e] * in2[a,e])"});
}

TEST_CASE("what no slice changes is worked out once", "[compiler]") {
  const Order order{{{0, 1}, {0, 1}}, {{'d', 10}}};
  const Lowered lowered = lower_apart("ab,bc,cd", "f32[9,9] f32[9,9] f32[9,45]", {.order = &order});
  CHECK(steps_of(lowered).front() == "t0[a,c] = sum[b](in0[a,b] * in1[b,c])");
  CHECK(count_runs(lowered.loops, lowered.steps.size()) == std::vector<double>{1, 4, 1});
}

TEST_CASE("a memory limit that nothing fits is refused with one that would do", "[compiler]") {
  CHECK(refusal(ErrorKind::memory, "ab,bc,cd",
                {.inputs = specs("f32[99,99999] f32[99999,99999] f32[99999,99]"), .memory_limit = 100})
            .ends_with(" bytes would do in thin slices, and 39599604 with none"));
  CHECK(refusal(ErrorKind::memory, "ij->ji", {.inputs = specs("f32[9,9]"), .overlaps = {{}}, .memory_limit = 0}) ==
        "no order of contraction fits the memory limit of 0 bytes: a limit of 324 bytes would do");
  const Spec huge = parse_spec("f32[16777216,?16777216]");
  const Spec turned = parse_spec("f32[?16777216,16777216]");
  CHECK(refusal(ErrorKind::memory, "ab,bc,cd", {{huge, turned, huge}}) ==
        "every order of contraction that was found needs a temporary of more than 2^48 bytes");

  for (const Problem& problem : random_problems(0, 40, {.size = 1 << 28, .min_operands = 3, .max_operands = 6})) {
    CAPTURE(to_string(problem));
    compiler::Request request{problem.inputs};
    request.memory_limit = least_limit(problem.expression, request);
    CHECK(lower(problem.expression, request).workspace_bytes <= request.memory_limit);
  }
}

TEST_CASE("plans under the tightest memory limit, and annealed ones, give the right values", "[compiler]") {
  const Method tightest{.make_plan = [](const Problem& problem, Options options) {
    compiler::Request request{
        .inputs = problem.inputs, .outputs = {options.outputs.begin(), options.outputs.end()}, .dtype = options.dtype};
    if (!options.aliases.empty()) request.overlaps = {{}};
    options.memory_limit = least_limit(problem.expression, request, without_chains());
    return compile(problem.expression, problem.inputs, options);
  }};
  check_all(random_problems(0, 40, {.min_operands = 3, .max_operands = 6}), cpu_device(), tightest);
  check_all(random_problems(0, 8, {.min_operands = 13, .max_operands = 18, .dtypes = {DType::i32}}), cpu_device());
}

}  // namespace
}  // namespace ricci::test
