#include "graph/execute/worker.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph/execute/protocol.h"
#include "graph/platform/process.h"

namespace regraft::analysis {

using protocol::Nothing;
using protocol::Status;
using protocol::Verb;

class Worker::Connection {
 public:
  /// A request, with what its limits and messages depend on.
  struct Call {
    Verb verb;
    std::uint64_t session = 0;
    std::uint64_t size = 0;  ///< Of the model and its inputs.
    std::string subject;     ///< Who does the work.
    std::string doing;
  };

  Connection(const Limits& limits, const std::function<void()>& on_wait,
             const std::vector<std::string>& custom_ops)
      : limits_(limits), process_(protocol::kRole, {}, on_wait) {
    // A broken installation is no `Aborted`, or a node would silently not be folded.
    std::string problem;
    try {
      protocol::send(process_.channel(), custom_ops);
      problem = protocol::receive<std::string>(process_.channel());
    } catch (const Disconnected&) {
      process_.stop();
      problem = fmt::format("it ended at once ({}); {}", process_.cause_of_death(),
                            custom_ops.empty() ? "is it from another release?"
                                               : "is a library of custom ops broken?");
    }
    if (!problem.empty()) {
      throw Error(custom_ops.empty() ? program_path() : "",
                  "cannot start a worker process: " + problem);
    }
  }

  bool is_open() { return process_.is_running(); }
  std::uint64_t new_session() { return ++session_count_; }

  template <typename Result>
  Result call(const Call& call, const auto& operand) {
    const protocol::Request request = request_for(call);
    Channel& channel = process_.channel();
    std::string refusal;
    try {
      if (!is_open()) throw Disconnected();
      protocol::send(channel, request, operand);
      if (protocol::receive<Status>(channel) == Status::Done)
        return protocol::receive<Result>(channel);
      refusal = protocol::receive<std::string>(channel);
    } catch (const Disconnected&) {
      process_.stop();
      throw Aborted("", fmt::format("{} {} while {}", call.subject, fate(request), call.doing));
    } catch (...) {
      process_.stop();  // It is in the middle of a request.
      throw;
    }
    throw RuntimeError(refusal);
  }

  void unload(std::uint64_t session) noexcept try {
    if (is_open()) protocol::send(process_.channel(), protocol::Request{Verb::Unload, session});
  } catch (...) {
    process_.stop();
  }

 private:
  protocol::Request request_for(const Call& call) const {
    constexpr double kMib = 1U << 20U, kHour = 3600;
    const double for_size = limits_.seconds_per_mib * static_cast<double>(call.size) / kMib;
    return {call.verb, call.session, limits_.seconds + std::min(std::floor(for_size), kHour),
            limits_.bytes + (limits_.copies * call.size)};
  }

  std::string fate(const protocol::Request& request) const {
    if (process_.ran_out_of_time())
      return fmt::format("passed the time limit of {:g} s", request.seconds);
    if (process_.exit_code() == protocol::kOutOfMemory) return "ran out of memory";
    return fmt::format("crashed ({})", process_.cause_of_death());
  }

  Limits limits_;
  ChildProcess process_;
  std::uint64_t session_count_ = 0;
};

class Worker::RemoteSession final : public Session {
 public:
  RemoteSession(std::shared_ptr<Connection> connection, const EncodedModel& model)
      : connection_(std::move(connection)),
        id_(connection_->new_session()),
        size_(model.size()),
        name_(model.name) {
    connection_->call<Nothing>({Verb::Load, id_, size_, "ONNX Runtime", "loading " + name_}, model);
  }
  RemoteSession(const RemoteSession&) = delete;
  RemoteSession& operator=(const RemoteSession&) = delete;
  ~RemoteSession() override { connection_->unload(id_); }

  std::vector<RuntimeValue> run_values(const Inputs& inputs) override {
    std::uint64_t size = size_;
    for (const auto& [name, value] : inputs) size += value.size();
    return connection_->call<std::vector<RuntimeValue>>(
        {Verb::Run, id_, size, "ONNX Runtime", "running " + name_}, inputs);
  }

 private:
  std::shared_ptr<Connection> connection_;
  std::uint64_t id_, size_;
  std::string name_;
};

Worker::Worker(Limits limits, std::function<void()> on_wait,
               const std::vector<std::filesystem::path>& custom_ops)
    : limits_(limits), on_wait_(std::move(on_wait)) {
  // The loader would look for a bare name in the system's folders.
  for (const auto& library : custom_ops)
    custom_ops_.push_back(std::filesystem::absolute(library).string());
}

const std::shared_ptr<Worker::Connection>& Worker::connection() {
  if (!connection_ || !connection_->is_open())
    connection_ = std::make_shared<Connection>(limits_, on_wait_, custom_ops_);
  return connection_;
}

std::unique_ptr<Session> Worker::load(const EncodedModel& model) {
  return std::make_unique<RemoteSession>(connection(), model);
}

std::string Worker::check(const EncodedModel& model) {
  return connection()->call<std::string>(
      {Verb::Check, 0, model.size(), "ONNX's checker", "checking " + model.name}, model);
}

}  // namespace regraft::analysis
