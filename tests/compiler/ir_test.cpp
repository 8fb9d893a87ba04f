#include "compiler/frontend/build_program.hpp"
#include "compiler/ir/kernel.hpp"
#include "tests/compiler/lowering.hpp"

namespace ricci::test {
namespace {

ir::Kernel kernel_of(Expression expression, std::string_view inputs, const compiler::Request& request = {}) {
  const compiler::Lowered lowered = lower(expression, inputs, request);
  REQUIRE(lowered.steps.size() == 1);
  return lowered.steps.front().kernel;
}

/// Whether the verifier refuses `value` after `damage`.
template <class Value, class Damage>
bool is_caught(Value value, const Damage& damage) {
  verify(value);
  damage(value);
  return error_of(ErrorKind::internal, [&] { verify(value); }) != "no error";
}

TEST_CASE("a kernel prints as a formula", "[compiler]") {
  CHECK(to_string(kernel_of("ij,jk->ik", "f32[384,24] f32[24,480]")) ==
        "out0[480*i0 + i1] = sum[i2](in0[24*i0 + i2] * in1[i1 + 480*i2])\n"
        "where i0 < 384, i1 < 480, i2 < 24; in0: f32, in1: f32, out0: f32");
  CHECK(to_string(kernel_of("ii,i->", "f16[5,5]:[-5,-1] i8[5]")) ==
        "out0[0] = f16(sum[i0](f32(in0[-6*i0]) * f32(in1[i0])))\nwhere i0 < 5; in0: f16, in1: i8, out0: f16");
}

TEST_CASE("the same work gives the same kernel", "[compiler]") {
  const ir::Kernel product = kernel_of("ij,jk->ik", "f32[6,20] f32[20,8]");
  CHECK(kernel_of("ab,bc->ac", "f32[6,20] f32[20,8]") == product);
  CHECK(kernel_of("xabc,bcdy->adxy", "f32[1,6,4,5] f32[4,5,8,1]") == product);
  CHECK(kernel_of("cbji,bck->ijk", "f32[5,4,3,2]:[1,5,20,60] f32[4,5,8]") == product);
  CHECK(kernel_of("ji,jk->ki", "f32[20,6]:[1,20] f32[20,8]", {.outputs = {parse_spec("f32[8,6]:[1,8]")}}) == product);
  CHECK(kernel_of("ij,kj->ik", "f32[6,20] f32[8,20]") != product);
  CHECK(canonicalize(product) == product);
}

TEST_CASE("axes merge only where every access allows", "[compiler]") {
  CHECK(kernel_of("ijk->ijk", "f32[2,3,4]").axes == std::vector<ir::Extent>{{24}});
  CHECK(kernel_of("ijk->kij", "f32[2,3,4]").axes == std::vector<ir::Extent>{{4}, {6}});
  CHECK(kernel_of("ijk->ijk", "f32[2,3,4]:[15,5,1]").axes == std::vector<ir::Extent>{{6}, {4}});
  CHECK(kernel_of("ijk->i", "f32[2,3,4]").axes == std::vector<ir::Extent>{{2}, {12}});

  ir::Kernel dynamic = kernel_of("ij->ji", "f32[3,4]");
  dynamic.loads[0].offset = dynamic.stores[0].access.offset;
  CHECK(canonicalize(dynamic).axes.size() == 1);
  dynamic.axes[0] = ir::Extent(0, {.typical = 4});
  CHECK(canonicalize(dynamic).axes == std::vector{dynamic.axes[0] * 3});
  dynamic.axes[1] = ir::Extent(1, {.typical = 3});
  CHECK(canonicalize(dynamic).axes == dynamic.axes);
}

TEST_CASE("a reduction with no axis left gives way to its body", "[compiler]") {
  ir::Kernel kernel = kernel_of("ij,jk->ik", "f32[2,3] f32[3,4]");
  kernel.axes[2].value = 1;
  CHECK(canonicalize(kernel).reductions.empty());
  CHECK(to_string(canonicalize(kernel)).starts_with("out0[4*i0 + i1] = in0[3*i0] * in1[i1]\n"));
}

TEST_CASE("a kernel counts its work", "[compiler]") {
  CHECK(flops(kernel_of("ij,jk", "f32[2,3] f32[3,4]")) == 2 * 24);
  CHECK(flops(kernel_of("ij,jk", "c64[2,3] c64[3,4]")) == 8 * 24);
  CHECK(flops(kernel_of("ij->ji", "f32[2,3]")) == 0);
  CHECK(bytes_moved(kernel_of("ii,j->ij", "f64[5,5] i8[3]")) == 8 * 5 + 3 + 8 * 15);
}

TEST_CASE("the verifier catches a malformed kernel", "[compiler]") {
  const ir::Kernel good = kernel_of("ij,jk->ik", "f32[2,3] f32[3,4]");
  CHECK(is_caught(good, [](ir::Kernel& kernel) { kernel.axes[0].value = 0; }));
  CHECK(is_caught(good, [](ir::Kernel& kernel) { kernel.buffers[0].type = DType::f64; }));
  CHECK(is_caught(good, [](ir::Kernel& kernel) { kernel.buffers[2].type = DType::f64; }));
  CHECK(is_caught(good, [](ir::Kernel& kernel) { kernel.loads.pop_back(); }));
  CHECK(is_caught(good, [](ir::Kernel& kernel) { kernel.loads[0].offset.coefficients.pop_back(); }));
  CHECK(is_caught(good, [](ir::Kernel& kernel) { kernel.reductions[0].body = kernel.stores[0].value; }));
  CHECK(is_caught(good, [](ir::Kernel& kernel) { kernel.stores[0].value = kernel.reductions[0].body; }));
  CHECK(is_caught(good, [](ir::Kernel& kernel) { kernel.stores[0].access.offset.coefficients[0] = 0; }));
}

TEST_CASE("a program prints, and the verifier catches a malformed one", "[compiler]") {
  const ir::Program good = compiler::build_program("ij->i", {specs("f32[2,3]:[1,2]")});
  CHECK(to_string(good) == "in0: f32[2,3]:[1,2]\nout: f32[2]\nout[i] = sum[j](in0[i,j])\n");
  CHECK(is_caught(good, [](ir::Program& program) { program.definitions.clear(); }));
  CHECK(is_caught(good, [](ir::Program& program) { program.definitions.push_back(program.definitions[0]); }));
  CHECK(is_caught(good, [](ir::Program& program) { program.definitions[0].loads[0].tensor = 1; }));
  CHECK(is_caught(good, [](ir::Program& program) { program.definitions[0].loads[0].subscripts[1].constant = 1; }));
  CHECK(is_caught(good, [](ir::Program& program) { program.definitions[0].rank = 2; }));
  CHECK(is_caught(good, [](ir::Program& program) { program.definitions[0].body.type = DType::i32; }));
}

}  // namespace
}  // namespace ricci::test
