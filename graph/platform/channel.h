// A stream of bytes in both directions, between two processes.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace regraft {

/// The process at the other end is gone.
struct Disconnected : std::exception {};

class Channel {
 public:
  /// Takes over the socket. `on_wait` is called twenty times a second while a read or a write has
  /// to wait, and may throw.
  explicit Channel(int socket, std::function<void()> on_wait = {})
      : socket_(socket), on_wait_(std::move(on_wait)) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Each throws `Disconnected`.

  void read(std::span<char> into);
  /// Small writes are held back until `flush`.
  void write(std::string_view bytes);
  void flush();

 private:
  void send(std::string_view bytes);
  void wait_for(short event);

  int socket_;
  std::function<void()> on_wait_;
  std::chrono::steady_clock::time_point next_call_;
  std::string unsent_;
};

}  // namespace regraft
