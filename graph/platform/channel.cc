#include "graph/platform/channel.h"

namespace regraft {

void Channel::write(std::string_view bytes) {
  constexpr std::size_t kMostUnsent = 64U << 10U;
  if (unsent_.size() + bytes.size() <= kMostUnsent) {
    unsent_ += bytes;
    return;
  }
  flush();
  send(bytes);
}

void Channel::flush() { send(std::exchange(unsent_, {})); }

void Channel::wait_until(absl::FunctionRef<bool(int milliseconds)> is_ready) {
  constexpr std::chrono::milliseconds kInterval(50);
  do {
    // By the clock, so that a long series of short waits counts too.
    if (const auto now = std::chrono::steady_clock::now(); on_wait_ && now >= next_call_) {
      next_call_ = now + kInterval;
      try {
        on_wait_();
      } catch (const Disconnected&) {
        // The other end may have sent its last words just before it went.
        if (!is_ready(0)) throw;
      }
    }
  } while (!is_ready(on_wait_ ? kInterval.count() : -1));
}

}  // namespace regraft
