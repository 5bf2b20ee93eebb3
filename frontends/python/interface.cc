#include "frontends/python/interface.h"

#include <absl/cleanup/cleanup.h>
#include <absl/hash/hash.h>

#include <exception>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "frontends/python/commands.h"

namespace regraft::python {
namespace {

const char* kind_of(const Error& error) {
  if (dynamic_cast<const ModelError*>(&error)) return "ModelError";
  if (dynamic_cast<const RuleError*>(&error)) return "RuleError";
  if (dynamic_cast<const ExpectationError*>(&error)) return "ExpectationError";
  if (dynamic_cast<const RewriteError*>(&error)) return "RewriteError";
  return dynamic_cast<const OutputError*>(&error) ? "OutputError" : "Error";
}

/// What Python is to raise for it.
Json exception_for(const std::exception& thrown) {
  const auto* error = dynamic_cast<const Error*>(&thrown);
  if (!error) {
    const char* kind = dynamic_cast<const WrongType*>(&thrown)        ? "TypeError"
                       : dynamic_cast<const std::bad_alloc*>(&thrown) ? "MemoryError"
                                                                      : "RuntimeError";
    return {{"kind", kind}, {"text", thrown.what()}};
  }
  Json diagnostics = Json::array();
  for (const Diagnostic& each : error->diagnostics()) {
    diagnostics.push_back({{"severity", each.severity == Severity::Error ? "error" : "warning"},
                           {"message", each.message},
                           {"file", frontend::text_or_null(each.file)},
                           {"line", each.line > 0 ? Json(each.line) : Json()},
                           {"column", each.line > 0 ? Json(each.column) : Json()}});
  }
  return {{"kind", kind_of(*error)}, {"text", error->what()}, {"diagnostics", diagnostics}};
}

}  // namespace

// Nothing here is `noexcept` or catches all, since Python ends a daemon thread by unwinding it.
void regraft_call(Session** session, const char* command, const char* arguments,
                  Callback callback) try {
  if (!*session) *session = std::make_unique<Session>().release();
  Caller& caller = (*session)->caller;
  Caller::Connection connection{callback};
  const absl::Cleanup restore = [&, outer = caller.connect(&connection)] { caller.connect(outer); };
  caller.send("answer", run_command(command, {Json::parse(arguments), **session}));
} catch (const std::exception& thrown) {
  const std::string text = frontend::to_text(exception_for(thrown));
  Message message{"error", text.data(), text.size()};
  callback(&message);
}

void regraft_close(Session** session) { delete std::exchange(*session, nullptr); }

std::size_t regraft_hash(const char* data, std::size_t size) {
  return absl::HashOf(std::string_view(data, size));
}

}  // namespace regraft::python
