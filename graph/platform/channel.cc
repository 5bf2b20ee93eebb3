#include "graph/platform/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace regraft {

Channel::~Channel() { ::close(socket_); }

void Channel::read(std::span<char> into) {
  while (!into.empty()) {
    const ssize_t count = ::recv(socket_, into.data(), into.size(), MSG_DONTWAIT);
    if (count > 0) {
      into = into.subspan(count);
    } else if (count < 0 && errno == EAGAIN) {
      wait_for(POLLIN);
    } else {
      throw Disconnected();
    }
  }
}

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

void Channel::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      wait_for(POLLOUT);
    } else {
      throw Disconnected();
    }
  }
}

void Channel::wait_for(short event) {
  constexpr std::chrono::milliseconds kInterval(50);
  pollfd watched{.fd = socket_, .events = event};
  do {
    // By the clock, so that a long series of short waits counts too.
    if (const auto now = std::chrono::steady_clock::now(); on_wait_ && now >= next_call_) {
      next_call_ = now + kInterval;
      try {
        on_wait_();
      } catch (const Disconnected&) {
        // The other end may have sent its last words just before it went.
        if (::poll(&watched, 1, 0) <= 0) throw;
      }
    }
  } while (::poll(&watched, 1, on_wait_ ? kInterval.count() : -1) <= 0);
}

}  // namespace regraft
