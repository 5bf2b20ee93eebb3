// Reads tensors, and finds their bytes. For the sources of `graph/io/` alone.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "graph/ir/tensor.h"
#include "graph/ir/wire.h"

namespace regraft::ir {

/// The key and the value of a `StringStringEntryProto`.
std::pair<std::string_view, std::string_view> decode_entry(std::string_view message);

/// Takes a field's text. One that is present but empty is kept instead, to come out as it went in.
void decode_text(const wire::Field& field, std::string& text, std::string& kept);

/// The kinds of message that hold tensors.
enum class Holder : std::uint8_t { Model, Training, Graph, Node, Attribute, SparseTensor, Tensor };

class TensorDecoder {
 public:
  /// `bytes` are the whole model. With a `file`, they must be its mapping; big tensors stay there.
  TensorDecoder(std::filesystem::path model, std::string_view bytes,
                std::shared_ptr<const File> file)
      : model_(std::move(model)), bytes_(bytes), file_(std::move(file)) {}

  /// Throws `Error` if the tensor's bytes are not there, or do not fit its shape.
  TensorRef decode(std::string_view message);
  SparseTensorRef decode_sparse(std::string_view message);
  /// For fields that are only copied, and would otherwise refer to files that stay behind.
  std::string with_data_inside(std::string_view message, Holder holder, int depth = 0);

  /// The files of external data met so far.
  const auto& data_files() const { return data_files_; }

 private:
  using Location = std::map<std::string_view, std::string_view>;

  Bytes embedded(std::string_view contents) const;
  Bytes external(const Tensor& tensor, Location location);
  std::shared_ptr<const File> data_file(const Tensor& tensor,
                                        const std::filesystem::path& relative);
  void check_size(const Tensor& tensor) const;
  [[noreturn]] void fail(const Tensor& tensor, std::string_view problem) const;

  std::filesystem::path model_;
  std::string_view bytes_;
  std::shared_ptr<const File> file_;
  std::map<std::filesystem::path, std::shared_ptr<const File>> data_files_;
};

}  // namespace regraft::ir
