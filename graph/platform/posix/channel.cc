#include "graph/platform/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace regraft {
namespace {

auto has_event(const Handle& socket, short event) {
  return [&socket, event](int milliseconds) {
    pollfd watched{.fd = static_cast<int>(socket.native()), .events = event};
    return ::poll(&watched, 1, milliseconds) > 0;
  };
}

}  // namespace

void Channel::read(std::span<char> into) {
  while (!into.empty()) {
    const ssize_t count =
        ::recv(static_cast<int>(end_.native()), into.data(), into.size(), MSG_DONTWAIT);
    if (count > 0) {
      into = into.subspan(count);
    } else if (count < 0 && errno == EAGAIN) {
      wait_until(has_event(end_, POLLIN));
    } else {
      throw Disconnected();
    }
  }
}

void Channel::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(static_cast<int>(end_.native()), bytes.data(), bytes.size(),
                                 MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      wait_until(has_event(end_, POLLOUT));
    } else {
      throw Disconnected();
    }
  }
}

}  // namespace regraft
