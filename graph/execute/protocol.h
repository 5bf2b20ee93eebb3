// What a `Worker` and its process say to each other. After a change, raise the number in
// `kChildFlag` (graph/platform/process.cc).
//
// The host first sends the libraries of custom ops, and the process answers with the reason why it
// cannot work, which is empty if it can.
//
// A request is a `Request` and its operand. A reply is a `Status`, and then the result or the
// runtime's error.
//
//   verb     operand   result
//   Check    model     the checker's error
//   Load     model     `Nothing`
//   Run      inputs    outputs
//   Unload   none      no reply
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "graph/execute/runner.h"
#include "graph/platform/channel.h"

namespace regraft::analysis::protocol {

constexpr const char* kRole = "worker";
constexpr int kOutOfMemory = 12;  ///< An exit code.

enum class Verb : std::uint64_t { Check, Load, Run, Unload };
enum class Status : std::uint8_t { Done, Refused };

struct Request {
  Verb verb = Verb::Check;
  std::uint64_t session = 0;  ///< The host numbers them.
  double seconds = 0;
  std::uint64_t bytes = 0;
};

// Both ends are on one machine, so plain values go as they lie in memory.

template <typename Value>
concept Plain = std::is_trivially_copyable_v<Value>;

template <Plain Value>
void put(Channel& channel, const Value& value) {
  channel.write({reinterpret_cast<const char*>(&value), sizeof(value)});
}
template <Plain Value>
void get(Channel& channel, Value& value) {
  channel.read({reinterpret_cast<char*>(&value), sizeof(value)});
}

void put(Channel& channel, const std::string& text);
void get(Channel& channel, std::string& text);
void put(Channel& channel, const ir::TensorRef& tensor);
void get(Channel& channel, ir::TensorRef& tensor);
void put(Channel& channel, const RuntimeValue& value);
void get(Channel& channel, RuntimeValue& value);
void put(Channel& channel, const Session::Inputs::value_type& input);
void get(Channel& channel, Session::Inputs::value_type& input);
void put(Channel& channel, const EncodedModel& model);
void get(Channel& channel, EncodedModel& model);

template <typename Item>
void put(Channel& channel, const std::vector<Item>& items) {
  put(channel, items.size());
  for (const Item& item : items) put(channel, item);
}
template <typename Item>
void get(Channel& channel, std::vector<Item>& items) {
  std::size_t count = 0;
  get(channel, count);
  items.resize(count);
  for (Item& item : items) get(channel, item);
}

template <typename... Values>
void send(Channel& channel, const Values&... values) {
  (put(channel, values), ...);
  channel.flush();
}

template <typename Value>
Value receive(Channel& channel) {
  Value value{};
  get(channel, value);
  return value;
}

struct Nothing {};

}  // namespace regraft::analysis::protocol
