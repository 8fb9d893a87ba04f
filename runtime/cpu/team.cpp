// GNU's OpenMP keeps a pool for each thread that starts teams. The thread that survives a fork would wait for ever for
// its pool, which any library may have started. So in a forked process a new thread, the deputy, starts its teams.
#include "runtime/cpu/team.hpp"

#include <unistd.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace ricci::cpu {
namespace {

const pid_t loading_process = getpid();

/// Linux knows this even of a fork from before Ricci was loaded.
bool has_forked_without_exec() {
  constexpr unsigned long fork_no_exec = 0x40;  // PF_FORKNOEXEC.
  std::ifstream status("/proc/self/stat");
  std::string text;
  std::getline(status, text, '\0');
  // The flags are the seventh field after the program's name, which may hold any character.
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  for (int field = 0; field < 6; ++field) fields >> text;
  unsigned long flags = 0;
  fields >> flags;
  return (flags & fork_no_exec) != 0;
}

/// Serves one thread, and lasts as long as the process.
class Deputy {
 public:
  /// The caller works beside the team. It works alone if the deputy is taken, by a run that this one is inside.
  void call_on_team(const Kernels& kernels, int threads, const std::function<void()>& work) {
    if (request_ != nullptr || !start()) {
      work();
      return;
    }
    const Request request{kernels, threads - 1, work};
    request_ = &request;
    set_working(1);
    work();
    is_working_.wait(1);
    request_ = nullptr;
  }

 private:
  struct Request {
    const Kernels& kernels;
    int threads;
    const std::function<void()>& work;
  };

  bool start() try {
    if (!has_started_) std::thread([this] { serve(); }).detach();
    has_started_ = true;
    return true;
  } catch (const std::system_error&) {
    return false;
  }

  [[noreturn]] void serve() {
    while (true) {
      is_working_.wait(0);
      request_->kernels.run_team(request_->threads, request_->work);
      set_working(0);
    }
  }

  void set_working(int value) {
    is_working_ = value;
    is_working_.notify_one();
  }

  bool has_started_ = false;
  const Request* request_ = nullptr;
  std::atomic<int> is_working_ = 0;  ///< An int, since waits on one use no lock that a fork could copy.
};

/// Null unless this thread has survived a fork, which makes it the main one.
Deputy* own_deputy() {
  thread_local pid_t known_process = 0;
  thread_local Deputy* deputy = nullptr;
  if (const pid_t process = getpid(); std::exchange(known_process, process) != process) {
    const bool has_survived = gettid() == process && (process != loading_process || has_forked_without_exec());
    deputy = has_survived ? new Deputy : nullptr;
  }
  return deputy;
}

}  // namespace

void call_on_team(const Kernels& kernels, int threads, const std::function<void()>& work) {
  if (Deputy* deputy = own_deputy()) {
    deputy->call_on_team(kernels, threads, work);
  } else {
    kernels.run_team(threads, work);
  }
}

}  // namespace ricci::cpu
