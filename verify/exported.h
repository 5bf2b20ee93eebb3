// A model in the form in which ONNX's checker and ONNX Runtime take it.
#pragma once

#include <filesystem>
#include <string>

#include "analysis/runtime.h"
#include "ir/model.h"

namespace regraft::verify {

/// A small model is kept in memory. A big one goes to a temporary folder, with external data.
class Exported {
 public:
  explicit Exported(const ir::Model& model);
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;

  /// What the full checker has against it; empty if nothing.
  std::string check() const;
  /// Throws `RuntimeError`.
  analysis::Session open() const;

 private:
  struct Folder {
    std::filesystem::path path;
    ~Folder();
  };

  std::filesystem::path file() const { return folder_.path / "model.onnx"; }

  std::string encoded_;
  Folder folder_;
};

}  // namespace regraft::verify
