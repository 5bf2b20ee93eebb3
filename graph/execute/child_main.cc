#include "graph/execute/child_main.h"

#include <absl/container/flat_hash_map.h>

#include <cstdlib>
#include <new>
#include <thread>

#include "graph/execute/command_runner.h"
#include "graph/execute/protocol.h"
#include "graph/execute/runtime.h"
#include "graph/ops/inference.h"
#include "graph/platform/process.h"
#include "graph/platform/signals.h"

namespace regraft::analysis {
namespace {

/// The other end of a `Worker`.
class Server {
 public:
  void serve_request() {
    using enum protocol::Verb;
    using protocol::Nothing;
    const auto request = protocol::receive<protocol::Request>(channel_);
    switch (request.verb) {
      case Check:
        return answer<EncodedModel>(request, [](const EncodedModel& model) {
          return model.file.empty() ? ir::check_model(model.bytes)
                                    : ir::check_model_file(model.file.string());
        });
      case Load:
        return answer<EncodedModel>(request, [&](const EncodedModel& model) {
          sessions_.emplace(request.session, runner_.load(model));
          return Nothing();
        });
      case Run:
        return answer<Session::Inputs>(request, [&](const Session::Inputs& inputs) {
          return sessions_.at(request.session)->run_values(inputs);
        });
      case Unload: sessions_.erase(request.session);
    }
  }

  void greet() {
    std::string problem;
    try {
      runner_ = LocalRunner(protocol::receive<std::vector<std::string>>(channel_));
    } catch (const Error& error) {
      problem = error.diagnostics().front().message;
    }
    protocol::send(channel_, problem);
  }

 private:
  template <typename Operand>
  void answer(const protocol::Request& request, const auto& work) try {
    const auto result = [&] {
      const auto operand = protocol::receive<Operand>(channel_);
      const ResourceLimits limits(request.seconds, request.bytes);
      return work(operand);
    }();
    protocol::send(channel_, protocol::Status::Done, result);
  } catch (const RuntimeError& error) {
    protocol::send(channel_, protocol::Status::Refused, std::string(error.what()));
  }

  Channel channel_ = Host::connect();
  LocalRunner runner_;
  absl::flat_hash_map<std::uint64_t, std::unique_ptr<Session>> sessions_;
};

[[noreturn]] void be_worker(const Host& host) try {
  make_expendable();
  std::thread([host] {
    host.wait_until_gone();
    std::_Exit(0);
  }).detach();
  Server server;
  server.greet();
  while (true) server.serve_request();
} catch (const Disconnected&) {
  std::_Exit(0);
} catch (const std::bad_alloc&) {
  std::_Exit(protocol::kOutOfMemory);
}

}  // namespace

void serve_if_child(std::span<const std::string> arguments) {
  const std::optional<Host> host = Host::from(arguments);
  if (!host) return;
  if (host->role == protocol::kRole) be_worker(*host);
  if (host->role == CommandRunner::kRole) CommandRunner::serve(*host);
  if (host->role == Sweeper::kRole) Sweeper::serve(*host);
  std::_Exit(0);
}

}  // namespace regraft::analysis
