// ONNX's checker and ONNX Runtime trust a model's nodes, and some malformed ones crash them.
#pragma once

#include <map>

namespace regraft::cli {

/// For the time in which whole models are run: a crash then ends the program with an error message.
class CrashNotice {
 public:
  CrashNotice();
  CrashNotice(const CrashNotice&) = delete;
  CrashNotice& operator=(const CrashNotice&) = delete;
  ~CrashNotice();

 private:
  std::map<int, void (*)(int)> handlers_before_;
};

}  // namespace regraft::cli
