#include "graph/platform/channel.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "graph/platform/windows/api.h"

namespace regraft {
namespace {

using Wait = absl::FunctionRef<void(absl::FunctionRef<bool(int milliseconds)>)>;

/// One overlapped `ReadFile` or `WriteFile`. Gives the count of bytes.
std::size_t transfer(auto call, const Handle& pipe, auto* bytes, std::size_t size, Wait wait) {
  const Handle done =
      windows::opened(::CreateEventW(nullptr, /*bManualReset=*/TRUE, FALSE, nullptr));
  OVERLAPPED pending{};
  pending.hEvent = windows::native(done);
  const auto most = static_cast<DWORD>(std::min<std::size_t>(size, 1U << 20U));
  DWORD count = 0;
  if (call(windows::native(pipe), bytes, most, nullptr, &pending) == FALSE) {
    if (::GetLastError() != ERROR_IO_PENDING) throw Disconnected();
    // The system must be done with the bytes before an exception takes them away.
    absl::Cleanup cancel = [&] {
      ::CancelIoEx(windows::native(pipe), &pending);
      ::GetOverlappedResult(windows::native(pipe), &pending, &count, /*bWait=*/TRUE);
    };
    wait([&](int milliseconds) {
      return ::WaitForSingleObject(pending.hEvent, static_cast<DWORD>(milliseconds)) !=
             WAIT_TIMEOUT;
    });
    std::move(cancel).Cancel();
  }
  if (::GetOverlappedResult(windows::native(pipe), &pending, &count, /*bWait=*/TRUE) == FALSE)
    throw Disconnected();
  return count;
}

}  // namespace

void Channel::read(std::span<char> into) {
  const auto wait = [this](auto is_ready) { wait_until(is_ready); };
  while (!into.empty())
    into = into.subspan(transfer(::ReadFile, end_, into.data(), into.size(), wait));
}

void Channel::send(std::string_view bytes) {
  const auto wait = [this](auto is_ready) { wait_until(is_ready); };
  while (!bytes.empty())
    bytes.remove_prefix(transfer(::WriteFile, end_, bytes.data(), bytes.size(), wait));
}

}  // namespace regraft
