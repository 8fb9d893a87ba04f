#include "reference/samples.hpp"

#include <algorithm>
#include <memory>
#include <random>
#include <set>

#include "compiler/frontend/build_program.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/parallel.hpp"
#include "reference/lazy.hpp"

namespace ricci::reference {
namespace {

constexpr std::int64_t most_samples = 4096;
constexpr std::int64_t most_work = std::int64_t{1} << 30;
constexpr std::size_t tasks = 32;

/// The first and the last element, and random ones. Tiles are most often wrong at their edges, so those are favoured.
std::set<std::int64_t> choose_offsets(const Shape& shape, std::int64_t count) {
  const std::int64_t size = ir::element_count(shape);
  std::set<std::int64_t> offsets = {0, size - 1};
  std::mt19937_64 random(shape.size());
  while (std::ssize(offsets) < std::min(count, size)) {
    std::int64_t offset = 0;
    for (const std::int64_t extent : shape) {
      const std::int64_t margin = extent / 16;
      const std::int64_t index = std::uniform_int_distribution(-margin, extent - 1 + margin)(random);
      offset = offset * extent + std::clamp<std::int64_t>(index, 0, extent - 1);
    }
    offsets.insert(offset);
  }
  return offsets;
}

/// The definition that works out a tensor's elements, behind any plain copies.
const ir::Definition* origin_of(const ir::Program& program, ir::TensorId tensor) {
  const auto found = std::ranges::find(program.definitions, tensor, &ir::Definition::result);
  if (found == program.definitions.end()) return nullptr;
  const auto* loaded = std::get_if<ir::Loaded>(&found->body.node);
  if (loaded == nullptr || found->rank < found->axes.size() || !found->placement.empty()) return &*found;
  const ir::Load& load = found->loads[loaded->load];
  return load == ir::element(load.tensor, output_axes(*found)) ? origin_of(program, load.tensor) : &*found;
}

template <class Value>
class Sampler : public std::enable_shared_from_this<Sampler<Value>> {
 public:
  Sampler(ir::Program program, std::span<const PeriodicInput> inputs) : program_(std::move(program)) {
    for (const PeriodicInput& input : inputs) {
      std::vector<Value>& values = inputs_.emplace_back(ir::element_count(input.period.spec.shape));
      for (std::int64_t n = 0; n < std::ssize(values); ++n) {
        values[n] = narrow_to<Value>(load(input.period.spec.dtype, input.period.data, n));
      }
    }
    result_ = std::ranges::find(program_.tensors, ir::Role::output, &ir::Tensor::role) - program_.tensors.begin();
    shape_ = spec_of(program_.tensors[result_]).shape;
    const ir::Definition* origin = origin_of(program_, result_);
    if (origin && (origin->reduction == ir::Reduction::argmin || origin->reduction == ir::Reduction::argmax)) {
      search_ = origin;
    }
  }

  Samples run() const {
    if (ir::element_count(shape_) == 0) return {};
    LazyEvaluator<Value> first(program_, inputs_, true);
    evaluate(first, 0);
    Samples samples;
    for (const std::int64_t offset : choose_offsets(shape_, std::min(most_samples, most_work / first.work()))) {
      samples.elements.push_back({offset});
    }
    if (samples.elements.size() < tasks) {
      for (Sample& sample : samples.elements) sample.value = evaluate(first, sample.offset);
    } else {
      parallel_for(tasks, [&](std::size_t task) {
        LazyEvaluator<Value> evaluator(program_, inputs_, false);
        const std::size_t count = samples.elements.size();
        for (std::size_t i = task * count / tasks; i < (task + 1) * count / tasks; ++i) {
          samples.elements[i].value = evaluate(evaluator, samples.elements[i].offset);
        }
      });
    }
    if (search_ == nullptr) return samples;
    samples.choices = search_->axes.back().extent.value;
    samples.value_at = [self = this->shared_from_this()](std::int64_t offset, std::int64_t choice) {
      LazyEvaluator<Value> evaluator(self->program_, self->inputs_, false);
      return self->candidate(evaluator, self->position_of(offset), choice);
    };
    return samples;
  }

 private:
  Shape position_of(std::int64_t offset) const {
    Shape position(shape_.size());
    for (std::size_t axis = shape_.size(); axis-- > 0; offset /= shape_[axis]) position[axis] = offset % shape_[axis];
    return position;
  }

  Value evaluate(LazyEvaluator<Value>& evaluator, std::int64_t offset) const {
    const Shape position = position_of(offset);
    const Value value = evaluator.element(result_, position);
    return search_ == nullptr ? value : candidate(evaluator, position, std::llround(std::real(value)));
  }

  Value candidate(LazyEvaluator<Value>& evaluator, Shape position, std::int64_t choice) const {
    position.push_back(choice);
    return evaluator.term(search_->result, position);
  }

  ir::Program program_;
  std::vector<std::vector<Value>> inputs_;
  ir::TensorId result_ = 0;
  Shape shape_;
  const ir::Definition* search_ = nullptr;  ///< The `argmin` or `argmax` that the result is, if it is one.
};

bool has_complex_values(const ir::Program& program) {
  bool found = false;
  for (const ir::Definition& definition : program.definitions) {
    for_each_node(definition.body,
                  [&](const ir::Scalar& node) { found |= ir::class_of(node.type) == ir::TypeClass::complex; });
  }
  return found;
}

}  // namespace

Samples sample_program(std::string_view text, std::span<const PeriodicInput> inputs) {
  compiler::Request request;
  for (const PeriodicInput& input : inputs) {
    request.input_names.push_back(input.name);
    request.inputs.push_back(input.spec);
  }
  ir::Program program = compiler::build_program(text, request);
  if (!has_complex_values(program)) return std::make_shared<Sampler<double>>(std::move(program), inputs)->run();
  return std::make_shared<Sampler<std::complex<double>>>(std::move(program), inputs)->run();
}

}  // namespace ricci::reference
