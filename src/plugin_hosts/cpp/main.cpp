// The process that runs C++ plugins: it answers tickwood's frames until the socket closes.
#include <csignal>

#include "host.hpp"

using namespace std::chrono_literals;

namespace {

constexpr int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};

std::atomic<bool> is_serving{true};

// Ends the process if the socket closes during a call that does not return. tickwood would kill it
// after 2 s, with no node halted.
void watch(const tickwood::Channel& channel, tickwood::Host& host) {
  channel.wait_until_closed();
  std::this_thread::sleep_for(200ms);
  if (!is_serving) return;
  host.halt_running();
  // For a halt to end, and for what the halts have sent to leave.
  std::this_thread::sleep_for(host.is_in_halt() ? 1500ms : 200ms);
  if (is_serving) _exit(1);
}

}  // namespace

int main() {
  // systemd and launch tools send these to all of a node's processes. tickwood ends this one.
  for (const int number : signals) std::signal(number, [](int) {});
  // Never destroyed, since the threads below use them until the exit.
  static auto& channel = *new tickwood::Channel;
  auto& host = *new tickwood::Host(channel);
  pthread_atfork(nullptr, nullptr, [] {
    channel.leave_fork();
    for (const int number : signals) std::signal(number, SIG_DFL);
  });
  std::thread(watch, std::cref(channel), std::ref(host)).detach();
  std::thread([signal = host.wake_up] {
    for (;;) {
      // Briefly, since the signal can miss a thread that is about to wait.
      if (signal->waitFor(200ms)) channel.wake();
    }
  }).detach();
  host.serve();
  is_serving = false;
  host.halt_running();
  host.end();
}
