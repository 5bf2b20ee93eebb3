// A stream of bytes in both directions, between two processes.
#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "graph/platform/handle.h"

namespace regraft {

/// The process at the other end is gone.
struct Disconnected : std::exception {};

class Channel {
 public:
  /// `on_wait` is called twenty times a second while a read or a write has to wait, and may throw.
  explicit Channel(Handle end, std::function<void()> on_wait = {})
      : end_(std::move(end)), on_wait_(std::move(on_wait)) {}

  // Each throws `Disconnected`.

  void read(std::span<char> into);
  /// Small writes are held back until `flush`.
  void write(std::string_view bytes);
  void flush();

 private:
  void send(std::string_view bytes);
  /// `is_ready` waits for at most that long, or without end for -1.
  void wait_until(absl::FunctionRef<bool(int milliseconds)> is_ready);

  Handle end_;
  std::function<void()> on_wait_;
  std::chrono::steady_clock::time_point next_call_;
  std::string unsent_;
};

}  // namespace regraft
