#include <unistd.h>

#include "store.hpp"

namespace envpack {
namespace {

class StreamStore : public Store {
 public:
  explicit StreamStore(File stream) : stream_(std::move(stream)) {}

  const File& file() override { return stream_; }
  void commit() override {}

 private:
  File stream_;
};

}  // namespace

// Standard output, and devices and FIFOs, which a rename would replace.
std::unique_ptr<Store> open_stream_store(const OutputOptions& options) {
  const auto& path = options.path;
  if (path != "-" && (!exists(path) || is_file(path) || is_folder(path))) return nullptr;
  if (!options.codec->can_stream)
    throw Error(path, "is a stream, and this format cannot be written to one",
                "give a file's name");
  auto stream = path == "-" ? File(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "standard output")
                            : File(open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
  if (!stream) throw system_error(stream.path(), "open");
  if (isatty(stream.descriptor()) == 1)
    throw Error(stream.path(), "is a terminal", "redirect it, or give a file's name with --output");
  return std::make_unique<StreamStore>(std::move(stream));
}

}  // namespace envpack
