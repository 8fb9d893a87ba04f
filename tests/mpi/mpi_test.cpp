#include "ricci/mpi.hpp"

#include <csignal>
#include <cstdlib>
#include <future>
#include <numeric>

#include "ricci/ricci.hpp"
#include "tests/compiler/lowering.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/skip.hpp"

#if RICCI_HAS_CUDA
#include "compiler/ir/types.hpp"
#include "tests/emulator/driver.hpp"
#endif

namespace ricci::test {
namespace {

int ask(int (*question)(MPI_Comm, int*)) {
  int answer = 0;
  question(MPI_COMM_WORLD, &answer);
  return answer;
}

int rank() { return ask(MPI_Comm_rank); }
int ranks() { return ask(MPI_Comm_size); }
bool is_last() { return rank() == ranks() - 1; }

/// Small whole numbers, whose sums are exact in any order. They are the same on every rank.
std::vector<Tensor> operands_for(const std::vector<Spec>& inputs) {
  std::vector<Tensor> operands;
  for (const Spec& spec : inputs) {
    const Tensor whole = Tensor::random<std::int64_t>(spec.shape, cpu_device(), operands.size());
    copy(whole, operands.emplace_back(Tensor::empty(spec.dtype, spec.shape)));
  }
  return operands;
}

std::string bytes_of(const Tensor& tensor) {
  const Tensor host = tensor.to(Device::cpu());
  return to_string(host.spec()) +
         std::string(static_cast<const char*>(host.data()), host.size() * size_of(host.dtype()));
}

Tensor together(Expression expression, const std::vector<Tensor>& operands, const mpi::Options& options = {}) {
  return mpi::einsum(MPI_COMM_WORLD, expression, operands, options);
}

mpi::Options on_cpu() { return {{.device = cpu_device()}}; }

TEST_CASE("ranks give what one device does") {
  const std::vector<std::pair<std::string, std::string>> problems = {
      {"ij,jk->ki", "f64[301,200] f64[200,150]"},
      {"i,i->", "i32[300001] i32[300001]"},
      {"ij,jk,kl->il", "c128[3,700] c128[700,600] c128[600,2]"},
      {"...i,...ii,i->...", "i8[90,1,70] i8[80,70,70] i8[1]"},
      {"ij,jk->ik", "bool[200,300] bool[300,200]"},
      {"ij,kj->ik", "bf16[100,400] bf16[100,400]"},
      {"ij->j", "f32[5,6]"},
      {"ij,jk->ik", "f32[0,6] f32[6,3]"},
      {"ij,jk->ik", "f32[2,0] f32[0,3]"},
  };
  for (const auto& [expression, inputs] : problems) {
    CAPTURE(expression, inputs);
    const std::vector<Tensor> operands = operands_for(specs(inputs));
    const bool is_same = bytes_of(together(expression, operands)) == bytes_of(einsum(expression, operands));
    CHECK(is_same);
  }
}

TEST_CASE("ranks agree on an order, and deal out its slices") {
  const Network network = lattice(4, 12);
  const std::vector<Tensor> operands = operands_for(network.specs(DType::i64));
  mpi::Options options = on_cpu();
  options.local.memory_limit = 400'000;
  const mpi::Plan plan = mpi::compile(MPI_COMM_WORLD, network.labels, network.specs(DType::i64), options);
  CHECK_FALSE(plan.order().slices.empty());
  CHECK(plan.workspace_bytes() <= 400'000);
  CHECK(plan.explain().find(" has 0 parts") == std::string::npos);

  unsigned long long hash = std::hash<std::string>()(to_string(plan.order()));
  const auto own = hash;
  MPI_Bcast(&hash, 1, MPI_UNSIGNED_LONG_LONG, 0, MPI_COMM_WORLD);
  CHECK(hash == own);

  const Tensor result = Tensor::empty<std::int64_t>({});
  for (int run = 0; run < 2; ++run) plan.run(operands, result);
  CHECK(result.item<std::int64_t>() == einsum(network.labels, operands).item<std::int64_t>());
}

TEST_CASE("a rank may have several parts") {
  // No three ranks can share labels of extent 2 evenly.
  MPI_Comm three = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() / 3, 0, &three);
  LabelLists labels{{LabelLists::Term(20), LabelLists::Term(20)}, {{0}}};
  for (LabelLists::Term& term : labels.inputs) std::iota(term.begin(), term.end(), 0);
  const std::vector<Tensor> operands = operands_for(std::vector(2, Spec{DType::f64, Shape(20, 2)}));
  const mpi::Plan plan = mpi::compile(three, labels, {operands[0].spec(), operands[1].spec()}, on_cpu());
  const Tensor result = Tensor::empty<double>({2});
  plan.run(operands, result);
  CHECK(result.to_vector<double>() == einsum(labels, operands).to_vector<double>());
  if (ranks() >= 3 && rank() < 3) CHECK(plan.explain().find(" parts on cpu") != std::string::npos);
  MPI_Comm_free(&three);
}

/// Rank r has r of each 'unit', so the first has none.
Tensor shard_of(const Tensor& tensor, std::size_t axis, std::int64_t unit) {
  Shape shape = tensor.shape();
  const std::int64_t start = unit * rank() * (rank() - 1) / 2;
  shape[axis] = is_last() ? shape[axis] - start : unit * rank();
  return tensor.as_strided(shape, tensor.strides(), start * tensor.strides()[axis]);
}

TEST_CASE("operands may be sharded along a summed label, or one of the output") {
  const std::vector<Tensor> whole = operands_for(specs("f32[13,17] f32[17,5] f32[5,4]"));
  const std::string expected = bytes_of(einsum("ij,jk,kl->li", whole));
  const auto check_shards = [&](const std::vector<mpi::Shard>& shards, std::int64_t unit) {
    std::vector<Tensor> operands = whole;
    for (const auto& [operand, axis] : shards) operands[operand] = shard_of(whole[operand], axis, unit);
    CHECK(bytes_of(together("ij,jk,kl->li", operands, {.shards = shards})) == expected);
  };
  check_shards({{0, 0}}, 3);
  check_shards({{1, 0}}, 1);
  check_shards({{0, 1}, {1, 0}}, 4);
}

TEST_CASE("long results of every type are added as one device adds them") {
  constexpr std::int64_t length = 1031;  // Enough for the vector instructions of MPI's own sums, with a remainder.
  std::vector<std::int64_t> values(static_cast<std::size_t>(ranks() * length));
  for (int number = 0; number < std::ssize(ir::type_table); ++number) {
    const auto type = static_cast<DType>(number);
    CAPTURE(to_string(type));
    const bool wraps = ir::is_integer_type(type);
    for (std::uint64_t place = 0; std::int64_t& value : values) {
      ++place;
      const std::uint64_t bits = place * place * 0x9e3779b97f4a7c15;
      value = static_cast<std::int64_t>(wraps ? bits : bits >> 62);
    }
    const Tensor whole = Tensor::empty(type, {ranks(), length});
    copy(view(values, whole.shape()), whole);
    const Tensor row = whole.as_strided({1, length}, {length, 1}, rank() * length);
    const bool is_same = bytes_of(together("ij->j", {row}, {.shards = {{0, 0}}})) == bytes_of(einsum("ij->j", whole));
    CHECK(is_same);
  }
}

TEST_CASE("the output may have any strides, and be an operand") {
  const std::vector<Tensor> operands = operands_for(specs("f32[200,200] f32[200,200]"));
  const std::string expected = bytes_of(einsum("ij,jk->ki", operands));
  mpi::compile(MPI_COMM_WORLD, "ij,jk->ik", specs("f32[200,200] f32[200,200]"), on_cpu())
      .run(operands, operands[0].as_strided({200, 200}, {1, 200}));
  const bool is_same = bytes_of(operands[0]) == expected;
  CHECK(is_same);
}

TEST_CASE("all ranks hear of one rank's error") {
  const std::string last = fmt::format("on rank {}: ", ranks() - 1);
  const std::vector<Tensor> operands = operands_for(specs("f32[4,5] f32[5,6]"));
  const mpi::Plan plan = mpi::compile(MPI_COMM_WORLD, "ij,jk", specs("f32[4,5] f32[5,6]"), on_cpu());
  const Tensor result = Tensor::zeros<float>({4, 6});
  CHECK(error_of(ErrorKind::shape, [&] { plan.run({operands[0], operands[is_last() ? 0 : 1]}, result); }) ==
        last + "operand 1 is f32[4,5], but the plan is for f32[5,6]");
  CHECK(result.to_vector<float>() == std::vector<float>(24));

  mpi::Options options;
  if (is_last()) options.local.memory_limit = 100;
  CHECK(error_of(ErrorKind::memory, [&] { together("ij,jk", operands, options); }) ==
        last + "the memory limit of 100 bytes is less than twice the result: it must be at least 192");
  CHECK(error_of(ErrorKind::syntax, [&] { together("ij,j$", operands); }).starts_with("on rank 0: "));
  CHECK(error_of(ErrorKind::argument, [&] { together("ij,jk", operands, {.shards = {{0, 2}}}); }) ==
        "on rank 0: a shard names axis 2 of operand 0, but there is none");
  CHECK(error_of(ErrorKind::argument, [&] {
          together("ij,kl", {operands[0], operands[1]}, {.shards = {{0, 1}, {1, 0}}});
        }) == "on rank 0: the shards must be along one label, not along j and k");
  CHECK(bytes_of(together("ij,jk", operands)) == bytes_of(einsum("ij,jk", operands)));
}

TEST_CASE("ranks that disagree are told how") {
  if (ranks() == 1) skip("one rank cannot disagree");
  const std::string last = fmt::format("on rank {}: ", ranks() - 1);
  const auto refused = [](Expression expression, std::string_view inputs) {
    return error_of(ErrorKind::shape, [&] { mpi::compile(MPI_COMM_WORLD, expression, specs(inputs), on_cpu()); });
  };
  CHECK(refused("ij,jk", is_last() ? "f32[4,5] f32[5,7]" : "f32[4,5] f32[5,6]") ==
        last + "operand 1 is f32[5,7], but on rank 0 operand 1 is f32[5,6]");
  CHECK(refused("ij,jk", is_last() ? "f32[4,5]" : "f32[4,5] f32[5,6]") ==
        last + "the einsum has 1 operand, but on rank 0 the einsum has 2 operands");
  CHECK(refused(is_last() ? "ij,jk->ki" : "ij,jk->ik", "f32[4,5] f32[5,6]").starts_with(last + "the expression has"));
}

TEST_CASE("ranks with a GPU each add with NCCL, and others with MPI") {
  cuda_device();
  const Device device = mpi::device_for(MPI_COMM_WORLD);
  CHECK(device == Device::cuda(rank() % 2));  // The emulator has two.

  const std::vector<std::complex<float>> values(3, {static_cast<float>(rank()), 1});
  const Tensor shard = Tensor::from_values(values, {3}, device);
  const mpi::Plan plan = mpi::compile(MPI_COMM_WORLD, "i->", {shard.spec()}, {.shards = {{0, 0}}});
  CHECK((plan.explain().find("NCCL adds") != std::string::npos) == (ranks() == 2));
  const Tensor sum = Tensor::empty<std::complex<float>>({}, device);
  plan.run({shard}, sum);
  const auto count = static_cast<float>(ranks());
  CHECK(sum.item<std::complex<float>>() == std::complex(1.5F * count * (count - 1), 3 * count));
}

/// The sum of a one from each rank, on the communicator's GPUs.
struct CountOfRanks {
  Tensor one;
  mpi::Plan plan;

  explicit CountOfRanks(MPI_Comm communicator)
      : one(Tensor::from_values<float>({1}, {1}, mpi::device_for(communicator))),
        plan(mpi::compile(communicator, "i->", {one.spec()}, {.shards = {{0, 0}}})) {}

  int operator()() const {
    const Tensor sum = Tensor::empty<float>({}, one.device());
    plan.run({one}, sum);
    return static_cast<int>(sum.item<float>());
  }
};

TEST_CASE("a failure of NCCL on one rank reaches all, and the next run connects again") {
  cuda_device();
  if (ranks() != 2) skip("NCCL needs a GPU for each rank, and the emulator has two");
  const CountOfRanks count(MPI_COMM_WORLD);
  for (const char* failing :
       {"ncclAllReduce", "ncclCommInitRankConfig", "ncclCommInitRankConfig later", "ncclAllReduce later"}) {
    CAPTURE(failing);
    setenv("FAKE_NCCL_FAILS", failing, 1);
    const std::string message = error_of(ErrorKind::device, count);
    CHECK(message.starts_with("on rank 1: "));
    CHECK(message.ends_with(" failed: a cable is loose"));
  }
  unsetenv("FAKE_NCCL_FAILS");
  CHECK(count() == 2);
}

TEST_CASE("a plan whose communicator has been freed is refused") {
  MPI_Comm communicator = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
  const Tensor one = Tensor::zeros<float>({});
  const mpi::Plan plan = mpi::compile(communicator, "->", {one.spec()}, on_cpu());
  MPI_Comm_free(&communicator);
  MPI_Comm_dup(MPI_COMM_WORLD, &communicator);  // It may have the same handle.
  CHECK(error_of(ErrorKind::argument, [&] { plan.run({one}, one); }) == "the plan's communicator has been freed");
  CHECK(plan.explain().find("MPI adds") != std::string::npos);
  MPI_Comm_free(&communicator);
}

TEST_CASE("an intercommunicator is refused") {
  if (ranks() == 1) skip("one rank cannot be two groups");
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - (rank() % 2), 0, &both);
  const std::string message = "the communicator is an intercommunicator: join its groups with MPI_Intercomm_merge";
  CHECK(error_of(ErrorKind::argument, [&] { mpi::einsum(both, "->", {Tensor::zeros<float>({})}); }) == message);
  CHECK(error_of(ErrorKind::argument, [&] { mpi::device_for(both); }) == message);
  MPI_Comm_free(&both);
  MPI_Comm_free(&half);
}

TEST_CASE("a thread that MPI does not allow is refused") {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level >= MPI_THREAD_SERIALIZED) skip("this MPI allows every thread");
  const Tensor one = Tensor::zeros<float>({});
  const mpi::Plan plan = mpi::compile(MPI_COMM_WORLD, "->", {one.spec()}, on_cpu());
  const auto refusal_of = [](const auto& work) {
    return error_of(ErrorKind::argument, [&] { std::async(std::launch::async, work).get(); });
  };
  CHECK(refusal_of([&] { plan.run({one}, one); }).starts_with("only the thread that started MPI"));
  CHECK(refusal_of([&] { together("->", {one}); }).starts_with("only the thread that started MPI"));
}

TEST_CASE("slices of one card add with MPI", "[.mig_slices]") {
#if RICCI_HAS_CUDA
  emulator::configure({.is_one_card = true});
#endif
  cuda_device();
  const CountOfRanks count(MPI_COMM_WORLD);
  CHECK(count.plan.explain().find("MPI adds") != std::string::npos);
  CHECK(count() == ranks());
}

TEST_CASE("a plan that outlives MPI is refused", "[.after_its_end]") {
  const CountOfRanks count(MPI_COMM_WORLD);
  CHECK(count() == ranks());
  MPI_Finalize();
  CHECK(error_of(ErrorKind::argument, count).starts_with("MPI is not running"));
}

TEST_CASE("a rank dies", "[.dies]") {
  if (is_last()) std::raise(SIGKILL);
  together("i->", {Tensor::zeros<float>({3})});
  FAIL("the einsum ended without a rank");
}

}  // namespace
}  // namespace ricci::test
