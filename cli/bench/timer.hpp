#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "ricci/device.hpp"

namespace ricci::cli {

/// Times work on one device.
class Timer {
 public:
  using Work = std::function<void()>;

  Timer() = default;
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  virtual ~Timer() = default;

  /// The stream that timed work must run on.
  virtual Stream stream() const = 0;

  /// Host memory of `landing_bytes` that the device can copy to at the bus's full speed.
  virtual void* landing() = 0;
  static constexpr std::size_t landing_bytes = std::size_t{16} << 20;

  /// The seconds that one call takes: the median of five samples after two warm-up calls. A sample is as many calls
  /// as fit in 2 ms, from 1 to 20, and is replayed from a recording when a call is under 1 ms.
  double seconds_per_call(const Work& call);

 protected:
  /// Does the work and waits for it.
  virtual double seconds(const Work& work) = 0;

  /// The same work, with as little as possible left for the host to do.
  virtual Work record(const Work& work) = 0;
};

/// The CPU's timer reads the host's clock.
std::unique_ptr<Timer> make_timer(Device device);

/// A GPU's uses events and graphs on a stream of its own. The device's primary context is current while it lives.
std::unique_ptr<Timer> make_cuda_timer(Device device);

double seconds_since(std::chrono::steady_clock::time_point start);

/// The middle value, or the mean of the two. There must be at least one.
double median(std::vector<double> values);

}  // namespace ricci::cli
