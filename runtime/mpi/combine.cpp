#include "runtime/mpi/combine.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstdint>
#include <set>

#include "compiler/ir/types.hpp"

namespace ricci::mpi {
namespace {

bool is_complex(DType type) { return ir::class_of(type) == ir::TypeClass::complex; }
bool is_float(DType type) { return type == DType::f32 || type == DType::f64 || is_complex(type); }
std::size_t part_bytes(DType type) { return size_of(type) / (is_complex(type) ? 2 : 1); }

/// Integers are added as unsigned ones, which wrap.
MPI_Datatype part_type(DType type) {
  if (is_float(type)) return part_bytes(type) == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE;
  const std::array integers = {MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
  return integers.at(std::countr_zero(size_of(type)));
}

template <class T>
void add_wrapping(void* terms, void* sums, int* count, MPI_Datatype*) {  // NOLINT(readability-non-const-parameter)
  auto* first = static_cast<T*>(sums);
  std::transform(first, first + *count, static_cast<const T*>(terms), first,
                 [](T a, T b) { return static_cast<T>(a + b); });
}

/// Ricci's sum of a type, for MPI. Open MPI's own saturates long vectors of 8 and 16 bits on processors with AVX.
class Sum {
 public:
  explicit Sum(DType type)
      : is_own_(type != DType::boolean && size_of(type) <= 2), operation_(type == DType::boolean ? MPI_LOR : MPI_SUM) {
    if (!is_own_) return;
    check(MPI_Op_create(size_of(type) == 1 ? add_wrapping<std::uint8_t> : add_wrapping<std::uint16_t>, 1, &operation_),
          "make an operation");
  }
  Sum(const Sum&) = delete;
  Sum& operator=(const Sum&) = delete;
  ~Sum() {
    if (is_own_) MPI_Op_free(&operation_);
  }

  MPI_Op operation() const { return operation_; }

 private:
  bool is_own_;
  MPI_Op operation_;
};

/// MPI is given only the host's memory, and NCCL only a card's.
bool is_card(Device device) { return !device.pci_address().empty(); }

bool all_differ(const std::vector<std::string>& texts) {
  return std::set(texts.begin(), texts.end()).size() == texts.size();
}

}  // namespace

std::string identity_of(Device device) {
  if (is_card(device)) return device.uuid();
  std::array<char, MPI_MAX_PROCESSOR_NAME + 1> name{};
  int length = 0;
  check(MPI_Get_processor_name(name.data(), &length), "name this machine");
  return name.data();
}

Combiner::Combiner(const Communicator& peers, Device device, const std::vector<std::string>& identities, DType type)
    : peers_(peers) {
  if (peers.size() == 1 || !is_float(type) || !all_differ(identities)) return;
  // NCCL refuses two ranks on one card, even if each has a MIG slice of its own.
  const bool is_able = is_card(device) && Nccl::is_installed();
  const std::vector<std::string> cards =
      peers.gather(is_able ? identity_of(Device::cpu()) + ' ' + device.pci_address() : "");
  if (all_differ(cards) && std::ranges::count(cards, "") == 0) nccl_ = &Nccl::join(peers, device, identities);
}

Tensor Combiner::stage(const Tensor& tensor, Stream stream) const {
  const bool stays = uses_nccl() || peers_.size() == 1 || !is_card(tensor.device());
  const Tensor staged = stays ? tensor : tensor.to(Device::cpu(), stream);
  synchronize(tensor.device(), stream);  // So that a fault on this rank is known before the others depend on it.
  return staged;
}

void Combiner::add(const Tensor& staged, Stream stream) const {
  if (peers_.size() == 1) return;
  const DType type = staged.dtype();
  auto* data = static_cast<std::byte*>(staged.mutable_data());
  std::size_t count = static_cast<std::size_t>(staged.size()) * (is_complex(type) ? 2 : 1);
  if (uses_nccl()) {
    nccl_->add(peers_, data, count, part_bytes(type) == sizeof(double), stream);
    return;
  }
  const Sum addition(type);
  // MPI counts in ints.
  for (std::size_t now = 0; count > 0; count -= now, data += now * part_bytes(type)) {
    now = std::min<std::size_t>(count, INT_MAX);
    check(MPI_Allreduce(MPI_IN_PLACE, data, static_cast<int>(now), part_type(type), addition.operation(),
                        peers_.handle()),
          "add up the ranks' results");
  }
}

}  // namespace ricci::mpi
