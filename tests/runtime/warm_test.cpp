// What a call costs once its plan is known, and where its workspace comes from.
#include "tests/runtime/helpers.hpp"
#include "tests/support/allocations.hpp"

namespace ricci::test {
namespace {

std::size_t warm_allocations_of(const std::function<void()>& call) {
  CHECK(allocations_of(call) > 0);
  return allocations_of(call);
}

DEVICE_TEST_CASE(no_heap, "a warm call allocates nothing") {
  const Tensor a = counting({2, 2}, device);
  const Tensor c = Tensor::zeros<float>({2, 2}, device);
  CHECK(warm_allocations_of([&] { einsum_into("pq,qr->pr", {a, a}, c); }) == 0);
  CHECK(c.to_vector<float>() == Floats{2, 3, 6, 11});
  CHECK(warm_allocations_of([&] { einsum_into("pq,qr->pr", {c, a}, c); }) == 0);  // This one has a workspace.
  CHECK(c.to_vector<float>() == Floats{22, 39, 78, 139});

  const Tensor wide = counting({9, 9}, device);
  CHECK(warm_allocations_of([&] { einsum_into("pq->qp", {wide}, wide, {.dynamic = true}); }) == 0);

  const char* text = "C[p,q] = a_rather_long_scale * A[q,p]";
  const std::vector<Binding> bindings = {{"C", c}, {"A", a}, {"a_rather_long_scale", 2.0}};
  CHECK(warm_allocations_of([&] { run(text, bindings); }) == 0);
  const Plan plan = compile(text, {{"C", c.spec()}, {"A", a.spec()}, {"a_rather_long_scale", 0.0}}, {.device = device});
  plan.run(bindings);
  CHECK(allocations_of([&] { plan.run(bindings); }) == 0);
  CHECK(c.to_vector<float>() == Floats{0, 4, 2, 6});
}

DEVICE_TEST_CASE(told_apart, "a warm call is not mistaken for one that differs only in its overlaps") {
  const Tensor a = counting({2, 2}, device);
  const Tensor c = Tensor::zeros<float>({2, 2}, device);
  for (int round = 0; round < 2; ++round) {
    einsum_into("ij->ji", {a}, c);
    einsum_into("ij->ji", {c}, c);
    CHECK(c.to_vector<float>() == Floats{0, 1, 2, 3});
  }
}

class Lender final : public Allocator {
 public:
  explicit Lender(Device device) : memory_(Tensor::empty(DType::u8, {4096}, device)) {}

  void* allocate(std::size_t bytes, Device device, Stream) override {
    CHECK(device == memory_.device());
    if (is_empty) return nullptr;
    lent.push_back(bytes);
    return memory_.mutable_data();
  }

  void deallocate(void* memory, std::size_t bytes, Device, Stream) noexcept override {
    if (memory == memory_.data()) returned += bytes;
  }

  bool is_empty = false;
  std::vector<std::size_t> lent;
  std::size_t returned = 0;

 private:
  Tensor memory_;
};

DEVICE_TEST_CASE(lending, "the caller's allocator lends the workspace, and gets it back") {
  Lender lender(device);
  const Tensor a = counting({2, 2}, device);
  const Plan plan = compile("ij->ji", {a.spec()}, {.device = device, .aliases = {{0, 0, true}}});
  plan.run({a}, {a}, {.allocator = &lender});
  einsum_into("ij->ji", {a}, a, {.allocator = &lender});
  einsum("ij->ji", {a}, {.allocator = &lender});
  CHECK(lender.lent == std::vector(2, plan.workspace_bytes()));
  CHECK(lender.returned == 2 * plan.workspace_bytes());

  lender.is_empty = true;
  CHECK_REFUSED(plan.run({a}, {a}, {.allocator = &lender}), memory, "too little free memory");
  CHECK(a.to_vector<float>() == Floats{0, 1, 2, 3});
}

}  // namespace
}  // namespace ricci::test
