// What lasts from one call of the C interface to the next.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "frontends/python/interface.h"
#include "graph/ir/tensor.h"
#include "regraft/jobs.h"

namespace regraft::python {

/// The Python side of whichever call is under way.
class Caller final : public TestListener {
 public:
  /// Each call has its own, so that no lock that a thread holds during a fork is needed again.
  struct Connection {
    Callback callback;
    std::recursive_mutex mutex{};
  };

  /// Returns the one that it had. Whoever handles a message may make another call.
  Connection* connect(Connection* connection) { return connection_.exchange(connection); }

  /// Keeps the call's other threads from sending.
  std::unique_lock<std::recursive_mutex> lock() const {
    return std::unique_lock(connection().mutex);
  }

  /// Returns the reply. Throws if Python has raised an exception, which Python itself keeps.
  std::string_view send(const char* kind, std::string_view data = "") {
    Message message{kind, data.data(), data.size()};
    const auto held = lock();
    connection().callback(&message);
    if (!message.is_handled) throw std::runtime_error("Python has ended the call");
    return {message.reply, message.reply_size};
  }

  /// Lets Python run its signal handlers, so that Ctrl-C throws.
  void poll() { send("poll"); }

  void warn(const std::vector<Diagnostic>& warnings) override {
    for (const Diagnostic& warning : warnings) send("warning", to_string(warning));
  }

  void take(Step /*step*/, const std::function<void()>& work) override {
    poll();
    work();
  }

 private:
  Connection& connection() const {
    if (!connection_) throw std::logic_error("no call is under way");
    return *connection_;
  }

  std::atomic<Connection*> connection_ = nullptr;
};

struct Run {
  Model model;
  Rewritten rewritten;
  std::vector<const ir::Tensor*> detached{};  ///< As `detach_weights` has last listed them.
};

struct Session {
  Caller caller;  ///< The run's weights and options refer to it.
  std::optional<Run> run;
};

}  // namespace regraft::python
