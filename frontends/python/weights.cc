#include "frontends/python/weights.h"

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "frontends/library/state.h"
#include "graph/io/encode.h"
#include "graph/io/load.h"

namespace regraft::python {
namespace {

/// Protobuf hands out `raw_data` only as a copy of the whole, so one is borrowed while it is
/// streamed.
class ProtoWeight final : public ByteSource {
 public:
  /// `spare` has the same bytes, for when the tensor no longer does.
  ProtoWeight(const Json& weight, Caller& caller, std::optional<Bytes> spare)
      : caller_(caller),
        id_(decode<std::size_t>(weight.at("id"))),
        size_(decode<std::uint64_t>(weight.at("size"))),
        hash_(decode<std::size_t>(weight.at("hash"))),
        head_(decode<std::string_view>(weight.at("head"))),
        tail_(decode<std::string_view>(weight.at("tail"))),
        spare_(std::move(spare)) {}

  std::size_t id() const { return id_; }
  std::uint64_t size() const { return size_; }

  void read(std::uint64_t offset, std::span<char> into) const override {
    const std::uint64_t tail_start = size_ - tail_.size();
    if (offset + into.size() <= head_.size()) {
      head_.copy(into.data(), into.size(), offset);
    } else if (offset >= tail_start) {
      tail_.copy(into.data(), into.size(), offset - tail_start);
    } else if (!read_tensor(offset, into)) {
      if (!spare_)
        throw Error("",
                    "a weight of the ModelProto was changed while it was in use; pass it again");
      spare_->read_into(offset, into);
    }
  }

 private:
  bool read_tensor(std::uint64_t offset, std::span<char> into) const {
    const auto held = caller_.lock();
    if (is_changed_) return false;
    if (copy_.empty()) {
      copy_ = caller_.send("borrow", std::to_string(id_));
      served_ = 0;
      is_changed_ = copy_.size() != size_ || regraft_hash(copy_.data(), copy_.size()) != hash_;
    }
    if (!is_changed_) served_ += copy_.copy(into.data(), into.size(), offset);
    // The ends may have been read without it.
    if (is_changed_ || served_ + head_.size() + tail_.size() >= size_) {
      copy_ = {};
      caller_.send("release", std::to_string(id_));
    }
    return !is_changed_;
  }

  Caller& caller_;
  std::size_t id_;
  // Enough to know the weight again, and to answer most questions about it.
  std::uint64_t size_;
  std::size_t hash_;
  std::string head_, tail_;
  std::optional<Bytes> spare_;

  // The caller's lock guards these.
  mutable std::string_view copy_;  ///< Python's session keeps it until it is released.
  mutable std::uint64_t served_ = 0;
  mutable bool is_changed_ = false;
};

Bytes bytes_of(const Json& weight, Caller& caller, std::optional<Bytes> spare = {}) {
  const auto source = std::make_shared<ProtoWeight>(weight, caller, std::move(spare));
  return {source, 0, source->size()};
}

const ir::Tensor& detached_tensor(const Call& call) {
  return *call.run().detached.at(call.get<std::size_t>("place"));
}

}  // namespace

Model load_pieces(const Json& pieces, Caller& caller) {
  if (pieces.size() == 1) return Model::from_bytes(decode<std::string_view>(pieces[0]));
  std::vector<Bytes> parts;
  for (const Json& piece : pieces) {
    parts.push_back(piece.contains("id") ? bytes_of(piece, caller)
                                         : Bytes(std::string(decode<std::string_view>(piece))));
  }
  return Access::make<Model>(
      failing_as<ModelError>([&] { return ir::load_model_pieces(std::move(parts)); }));
}

std::string detach_weights(const Call& call) {
  std::vector<const ir::Tensor*> detached;
  const auto place = [&](const ir::Tensor& tensor) -> std::optional<ir::ExternalRange> {
    constexpr std::uint64_t kSmallest = 4096;
    if (tensor.encoding != ir::Encoding::Raw || tensor.payload.size() < kSmallest)
      return std::nullopt;
    detached.push_back(&tensor);
    return ir::ExternalRange{.location = fmt::format("#{}", detached.size() - 1), .is_file = false};
  };
  std::string rest = failing_as<OutputError>(
      [&] { return ir::encode_model(Access::state(call.run().model).model, place).flatten(); });
  call.run().detached = std::move(detached);
  return rest;
}

std::string list_detached(const Call& call) {
  Json list = Json::array();
  for (const ir::Tensor* tensor : call.run().detached) {
    const auto* weight = dynamic_cast<const ProtoWeight*>(tensor->payload.source());
    const bool is_whole = weight && weight->size() == tensor->payload.size();
    list.push_back(
        {{"size", tensor->payload.size()}, {"source", is_whole ? Json(weight->id()) : Json()}});
  }
  return list.dump();
}

std::string read_detached(const Call& call) {
  const auto into = call.get<std::string_view>("into");
  failing_as<OutputError>([&] {
    detached_tensor(call).payload.read_into(0, {const_cast<char*>(into.data()), into.size()});
  });
  return {};
}

std::string share_detached(const Call& call) {
  // The tensor keeps its value, which is what its being const promises.
  Bytes& payload = const_cast<ir::Tensor&>(detached_tensor(call)).payload;
  payload = bytes_of(call.arguments.at("copy"), call.caller(), payload);
  return {};
}

}  // namespace regraft::python
