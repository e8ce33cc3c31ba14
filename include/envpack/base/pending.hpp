#pragma once

// Outputs that appear whole or not at all.

#include <memory>
#include <optional>
#include <string>

#include "envpack/base/file.hpp"
#include "envpack/base/signals.hpp"

namespace envpack {

// A file that has no name until commit(), so that even SIGKILL leaves nothing behind. File
// systems without O_TMPFILE get a hidden name, which remove_leftovers() finds after a SIGKILL.
class PendingFile {
 public:
  explicit PendingFile(std::string path, mode_t mode = 0666);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const File& file() const { return file_; }
  void commit();

 private:
  std::optional<DeferSignals> signals_;  // set while the temporary name exists
  std::string path_;
  std::string temporary_;
  File file_;
  File lock_;
};

// Whether a folder holds nothing but, perhaps, pending outputs.
bool is_empty_folder(const std::string& path);

// A hidden folder that is removed with its content unless commit() gives that the name `path`. An
// empty folder there is filled, not replaced: it may be a mount point or a shell's current folder.
// What SIGKILL leaves behind is removed by the next run for the same path.
class PendingFolder {
 public:
  explicit PendingFolder(const std::string& path)
      : PendingFolder(path, 0777, is_empty_folder(path)) {}
  PendingFolder(std::string path, mode_t mode, bool fills_existing);
  PendingFolder(const PendingFolder&) = delete;
  PendingFolder& operator=(const PendingFolder&) = delete;
  ~PendingFolder();

  const std::string& temporary_path() const { return temporary_; }
  // With `replace`, it takes the place of a folder that has content.
  void commit(bool replace = false);

 private:
  DeferSignals signals_;
  std::string path_;
  bool fills_existing_;
  std::string temporary_;
  File lock_;
};

// Removes the hidden files and folders that killed runs left for this output. Those of a live run
// are locked, and stay.
void remove_leftovers(const std::string& path);

// Throws if an output's path is a URL, which would otherwise become a local folder such as "s3:".
void check_not_url(const std::string& path);

// A private folder for temporary files, never committed.
std::unique_ptr<PendingFolder> make_scratch_folder();

// How the hidden names of pending outputs start.
constexpr std::string_view kPendingPrefix = ".envpack-partial-";

}  // namespace envpack
