#include "frontends/python/weights.h"

#include <absl/hash/hash.h>
#include <fmt/format.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "frontends/library/state.h"
#include "graph/io/encode.h"
#include "graph/io/load.h"

namespace regraft::python {
namespace {

namespace nb = nanobind;

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Enough to know a weight again, and to answer most questions about it.
struct Fingerprint {
  static constexpr std::size_t kEnd = 2048;

  static Fingerprint of(std::string_view data) {
    return {data.size(), absl::HashOf(data), std::string(data.substr(0, kEnd)),
            std::string(data.substr(data.size() - std::min(kEnd, data.size())))};
  }

  std::uint64_t size;
  std::size_t hash;
  std::string head, tail;
};

/// Protobuf hands out `raw_data` only as a copy of the whole, so one is held while it is streamed.
class ProtoWeight final : public ByteSource {
 public:
  /// `spare` has the same bytes, for when the tensor no longer does.
  ProtoWeight(nb::handle tensor, Fingerprint fingerprint, std::optional<Bytes> spare = {})
      : tensor_(nb::borrow(tensor)),
        fingerprint_(std::move(fingerprint)),
        spare_(std::move(spare)) {}

  ~ProtoWeight() override {
    const nb::gil_scoped_acquire held;
    tensor_.reset();
    copy_.reset();
  }

  const nb::object& tensor() const { return tensor_; }
  const Fingerprint& fingerprint() const { return fingerprint_; }

  void read(std::uint64_t offset, std::span<char> into) const override {
    const std::uint64_t tail_start = fingerprint_.size - fingerprint_.tail.size();
    if (offset + into.size() <= fingerprint_.head.size()) {
      fingerprint_.head.copy(into.data(), into.size(), offset);
    } else if (offset >= tail_start) {
      fingerprint_.tail.copy(into.data(), into.size(), offset - tail_start);
    } else if (!read_tensor(offset, into)) {
      if (!spare_)
        throw Error("",
                    "a weight of the ModelProto was changed while it was in use; pass it again");
      spare_->read_into(offset, into);
    }
  }

 private:
  bool read_tensor(std::uint64_t offset, std::span<char> into) const {
    const nb::gil_scoped_acquire held;
    if (is_changed_) return false;
    const bool is_held = copy_.is_valid();
    const nb::bytes data(is_held ? copy_ : nb::getattr(tensor_, "raw_data"));
    is_changed_ = !is_held && (data.size() != fingerprint_.size ||
                               absl::HashOf(view_of(data)) != fingerprint_.hash);
    if (is_changed_) return false;
    view_of(data).copy(into.data(), into.size(), offset);
    served_ = (is_held ? served_ : 0) + into.size();
    // The ends may have come from the fingerprint.
    copy_ = served_ + (2 * Fingerprint::kEnd) < data.size() ? nb::object(data) : nb::object();
    return true;
  }

  nb::object tensor_;
  Fingerprint fingerprint_;
  std::optional<Bytes> spare_;
  // The GIL guards these.
  mutable nb::object copy_;
  mutable std::uint64_t served_ = 0;
  mutable bool is_changed_ = false;
};

/// Null unless the bytes are the whole of one.
const ProtoWeight* proto_weight(const Bytes& bytes) {
  const auto* weight = dynamic_cast<const ProtoWeight*>(bytes.source());
  return weight && weight->fingerprint().size == bytes.size() ? weight : nullptr;
}

}  // namespace

Bytes raw_data_of(nb::handle tensor, const nb::bytes& data) {
  return {std::make_shared<ProtoWeight>(tensor, Fingerprint::of(view_of(data))), 0, data.size()};
}

std::vector<Bytes> pieces_from(const nb::list& pieces) {
  std::vector<Bytes> result;
  std::string serialized;
  for (const nb::handle piece : pieces) {
    if (nb::isinstance<nb::bytes>(piece)) {
      serialized += view_of(nb::borrow<nb::bytes>(piece));
    } else {
      result.emplace_back(std::exchange(serialized, {}));
      result.push_back(nb::cast<const Bytes&>(piece));
    }
  }
  result.emplace_back(std::move(serialized));
  return result;
}

Model load_pieces(std::vector<Bytes> pieces) {
  return Access::make<Model>(
      failing_as<ModelError>([&] { return ir::load_model_pieces(std::move(pieces)); }));
}

nb::object Detached::source() const {
  const ProtoWeight* weight = proto_weight(tensor_->payload);
  return weight ? weight->tensor() : nb::none();
}

nb::bytes Detached::read() const {
  nb::bytes data(nullptr, size());
  const std::span<char> into(const_cast<char*>(data.c_str()), data.size());
  {
    const nb::gil_scoped_release released;
    failing_as<OutputError>([&] { tensor_->payload.read_into(0, into); });
  }
  return data;
}

void Detached::share(nb::handle copy, nb::handle data) const {
  // The tensor keeps its value, which is what its being const promises.
  Bytes& payload = const_cast<ir::Tensor*>(tensor_)->payload;
  Fingerprint fingerprint = data.is_none() ? proto_weight(payload)->fingerprint()
                                           : Fingerprint::of(view_of(nb::borrow<nb::bytes>(data)));
  payload = {std::make_shared<ProtoWeight>(copy, std::move(fingerprint), payload), 0, size()};
}

std::pair<nb::bytes, std::vector<Detached>> detach_weights(const Model& model) {
  std::vector<Detached> weights;
  const auto place = [&](const ir::Tensor& tensor) -> std::optional<ir::ExternalRange> {
    constexpr std::uint64_t kSmallest = 4096;
    if (tensor.encoding != ir::Encoding::Raw || tensor.payload.size() < kSmallest)
      return std::nullopt;
    weights.emplace_back(tensor);
    return ir::ExternalRange{.location = fmt::format("#{}", weights.size() - 1), .is_file = false};
  };
  const std::string rest = [&] {
    const nb::gil_scoped_release released;
    return failing_as<OutputError>(
        [&] { return ir::encode_model(Access::state(model).model, place).flatten(); });
  }();
  return {nb::bytes(rest.data(), rest.size()), std::move(weights)};
}

}  // namespace regraft::python
