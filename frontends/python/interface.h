// The C interface that the Python package loads with ctypes. `regraft/_library.py` is the other
// half. It is private to the package, and changes with it.
#pragma once

#include <cstddef>

#ifdef _WIN32
#define REGRAFT_EXPORT extern "C" [[gnu::dllexport]]
#else
#define REGRAFT_EXPORT extern "C" [[gnu::visibility("default")]]
#endif

namespace regraft::python {

struct Session;

/// What a call tells Python, or asks of it. The last one is its `answer`, or its `error`.
struct Message {
  const char* kind;
  const char* data;
  std::size_t size;
  // Python fills these in. The reply lasts until the next message.
  const char* reply = nullptr;
  std::size_t reply_size = 0;
  bool is_handled = false;  ///< If not, Python has an exception to raise, and the call ends.
};

/// It gets one message at a time, though not always on the calling thread.
using Callback = void (*)(Message*);

/// Runs a command of `commands.cc`, with the arguments of a JSON object. A null `*session` becomes
/// a new one, which keeps what the command leaves for later ones. Threads must take turns with it.
REGRAFT_EXPORT void regraft_call(Session** session, const char* command, const char* arguments,
                                 Callback callback);

/// Frees the session, and makes it null.
REGRAFT_EXPORT void regraft_close(Session** session);

/// For the fingerprint of a weight. It holds in this process and its forks.
REGRAFT_EXPORT std::size_t regraft_hash(const char* data, std::size_t size);

}  // namespace regraft::python
