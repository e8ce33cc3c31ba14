// mksquashfs reads the tar stream from a pipe, so no copy of the tree is staged on disk.

#include <unistd.h>

#include "envpack/base/error.hpp"
#include "envpack/base/process.hpp"
#include "stream_sink.hpp"

namespace envpack {
namespace {

constexpr auto kHint = "install squashfs-tools 4.5 or later, or choose another format";

// Levels mean what they mean in conda-pack.
Strings compression_for(int level) {
  if (level == 0) return {"-noI", "-noD", "-noF", "-noX"};
  if (level == 9) return {"-comp", "xz"};
  return {"-comp", "zstd", "-Xcompression-level", std::to_string(level * 20 / 8), "-b", "256K"};
}

Command command_for(const OutputOptions& options, const Tree& tree) {
  std::int64_t newest = 0;
  for (const auto& [path, entry] : tree) newest = std::max(newest, entry.mtime);
  const auto program = find_program("mksquashfs", variable("PATH"));
  if (!program) throw Error("mksquashfs", "is not on PATH, and squashfs needs it", kHint);
  // Its standard output is the pending file, which has no other name. It would stamp the root with
  // the present time, but takes the variable as the latest time that it may write.
  Command command{{*program, "-", "/proc/self/fd/1", "-tar", "-noappend", "-quiet", "-no-progress",
                   "-exit-on-error", "-all-root", "-root-mode", "755", "-mem", "64M", "-processors",
                   std::to_string(options.threads)},
                  {"SOURCE_DATE_EPOCH=" + std::to_string(newest)}};
  for (auto& argument : compression_for(options.level))
    command.arguments.push_back(std::move(argument));
  return command;
}

class SquashfsSink : public StreamSink {
 public:
  SquashfsSink(Output& output, const Tree& tree)
      : StreamSink(output.options(), [this](std::string_view bytes) { feed(bytes); }),
        out_(output),
        pipe_(make_pipe()),
        tool_(command_for(output.options(), tree), &pipe_.first, &output.store().file()) {
    pipe_.first.close();
    fcntl(pipe_.second.descriptor(), F_SETPIPE_SZ, kHashBlock);
  }

  void finish() override {
    StreamSink::finish();
    wait();
    const auto size = out_.store().file().size();
    for (std::uint64_t offset = 0; offset < size; offset += kHashBlock) {
      out_.count(out_.store().file().read_at(offset, kHashBlock));
    }
  }

 private:
  void feed(std::string_view bytes) {
    try {
      pipe_.second.write(bytes);
    } catch (const Error&) {
      wait();  // the tool's own message says more than "broken pipe"
      throw;
    }
  }

  void wait() {
    pipe_.second.close();
    const auto outcome = tool_.wait();
    if (outcome.status == 0) return;
    const auto lines = split(outcome.errors, "\n");
    throw Error(out_.options().path,
                "mksquashfs failed: " + list_some({lines.begin(), lines.end()}, 3),
                "it needs free space, and to be version 4.5 or later");
  }

  Output& out_;
  std::pair<File, File> pipe_;
  Process tool_;
};

std::unique_ptr<Sink> open_squashfs(Output& output, const Tree& tree) {
  return std::make_unique<SquashfsSink>(output, tree);
}

}  // namespace

const Codec kSquashfs{.open = open_squashfs, .can_stream = false};

}  // namespace envpack
