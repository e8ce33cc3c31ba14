#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"
#include "envpack/base/reporter.hpp"

namespace envpack {

// Seeded, so that a failure can be repeated.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  std::string text(std::size_t size, std::string_view alphabet) {
    std::string result(size, ' ');
    for (char& c : result) c = alphabet[below(alphabet.size())];
    return result;
  }
  std::string bytes(std::size_t size) {
    std::string result(size, ' ');
    for (char& c : result) c = static_cast<char>(below(256));
    return result;
  }

 private:
  std::mt19937 engine_;
};

class Scratch {
 public:
  std::string path(std::string_view name) const { return join(folder_->temporary_path(), name); }
  std::string write(std::string_view name, std::string_view bytes) const {
    auto file = path(name);
    std::filesystem::create_directories(parent_of(file));
    File(file, O_WRONLY | O_CREAT | O_TRUNC, 0755).write(bytes);
    return file;
  }

 private:
  std::unique_ptr<PendingFolder> folder_ = make_scratch_folder();
};

class Silence : public Reporter {
 public:
  void note(const std::string&) override {}
  void warn(const std::string&) override {}
};

}  // namespace envpack
