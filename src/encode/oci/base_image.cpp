#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <set>

#include "blobs.hpp"
#include "envpack/base/error.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/manifest/codec.hpp"

namespace envpack {
namespace {

using Json = nlohmann::json;

constexpr auto kCopyHint = "make one with: skopeo copy docker://IMAGE oci:FOLDER";

// The members of a plain tar file, as ranges of it.
std::map<std::string, Content> members_of_tar(const std::string& path) {
  const auto whole = Content::of_file(path);
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(reader.get());
  std::map<std::string, Content> members;
  archive_entry* header = nullptr;
  if (archive_read_open_filename(reader.get(), path.c_str(), 1 << 16) != ARCHIVE_OK) return members;
  while (archive_read_next_header(reader.get(), &header) == ARCHIVE_OK) {
    const auto start = static_cast<std::uint64_t>(archive_filter_bytes(reader.get(), 0));
    const auto size = static_cast<std::uint64_t>(archive_entry_size(header));
    const char* name = archive_entry_pathname(header);
    if (name == nullptr || start > whole.size() || size > whole.size() - start) break;
    auto& member = members[normalize(name)] = whole;
    member.apply({{0, start, ""}, {start + size, whole.size() - start - size, ""}});
  }
  return members;
}

class BaseReader {
 public:
  BaseReader(std::string path, std::string architecture)
      : path_(std::move(path)), architecture_(std::move(architecture)) {
    if (!is_folder(path_)) members_ = members_of_tar(path_);
  }

  BaseImage read(const std::string& tag, unsigned threads) {
    const auto index = find("index.json");
    if (!index) throw Error(path_, "is not an OCI image: it has no index.json", kCopyHint);
    for (const auto& entry : Json(parse(*index).at("manifests"))) {
      const auto name =
          entry.value("/annotations/org.opencontainers.image.ref.name"_json_pointer, "");
      if (tag.empty() || name == tag || name.ends_with(':' + tag)) consider(entry, 0);
    }
    if (found_.empty() && !others_.empty()) {
      throw Error(path_,
                  fmt::format("is an image for {}, and the environment is for linux/{}",
                              fmt::join(others_, " and "), architecture_),
                  "copy the base for that CPU, with skopeo's --override-arch " + architecture_);
    }
    if (found_.size() != 1) {
      throw Error(path_, found_.empty() ? "has no such image" : "holds several images",
                  "choose one with --base PATH:TAG");
    }
    const auto& manifest = found_.begin()->second;
    BaseImage image{parse_checked(manifest.at("config"))};
    for (const auto& layer : manifest.at("layers")) image.layers.push_back(blob_of(layer));
    parallel_each(image.layers, threads, [&](const Blob& blob) { check(blob); });
    if (image.settings.at("rootfs").at("diff_ids").size() != image.layers.size())
      throw Error(path_, "has settings that do not list its layers", kCopyHint);
    return image;
  }

 private:
  std::optional<Content> find(const std::string& name) const {
    if (is_file(join(path_, name))) return Content::of_file(join(path_, name));
    return members_.contains(name) ? std::optional(members_.at(name)) : std::nullopt;
  }

  Json parse(const Content& content) const {
    check_limit(content.size(), 4 << 20, "bytes in one of an image's JSON files", path_);
    return Json::parse(read_all(content), [&](int depth, Json::parse_event_t, const Json&) {
      check_limit(static_cast<std::uint64_t>(depth), 64, "levels of JSON", path_);
      return true;
    });
  }

  Blob blob_of(const Json& descriptor) const {
    const auto digest = descriptor.at("digest").get<std::string>();
    const auto content = digest.starts_with("sha256:") && !contains(digest, "/")
                             ? find("blobs/" + replace_all(digest, ":", "/"))
                             : std::nullopt;
    if (!content) throw Error(path_, "lacks the blob " + digest, kCopyHint);
    // Docker has names of its own for the same kinds of layer.
    return {replace_all(replace_all(descriptor.value("mediaType", ""),
                                    "docker.image.rootfs.diff.tar", "oci.image.layer.v1.tar"),
                        "tar.gzip", "tar+gzip"),
            digest, *content,
            descriptor.value("annotations", Json::object()).value(kKeyAnnotation, "")};
  }

  void check(const Blob& blob) const {
    if (digest_text(sha256_of(blob.content)) != blob.digest)
      throw Error(path_, "has a damaged blob: " + blob.digest, "copy the base image again");
  }

  Json parse_checked(const Json& descriptor) const {
    const auto blob = blob_of(descriptor);
    check(blob);
    return parse(blob.content);
  }

  bool suits(const Json& platform) {
    const auto name = platform.value("os", "") + '/' + platform.value("architecture", "");
    if (name != "unknown/unknown")
      others_.insert(name);  // such an entry is a signature, not an image
    return name == "linux/" + architecture_;
  }

  // An entry is an image, or a list with one for each CPU.
  void consider(const Json& entry, int depth) {
    if (depth > 2 || (entry.contains("platform") && !suits(entry["platform"]))) return;
    const auto document = parse_checked(entry);
    for (const auto& inner : document.value("manifests", Json::array())) consider(inner, depth + 1);
    if (document.contains("config") && suits(parse_checked(document["config"])))
      found_[entry["digest"]] = document;
  }

  std::string path_;
  std::string architecture_;
  std::map<std::string, Content> members_;
  std::map<std::string, Json> found_;  // by digest, since an image may have several tags
  std::set<std::string> others_;
};

}  // namespace

BaseImage read_base_image(const std::string& given, const std::string& architecture,
                          unsigned threads) {
  // skopeo's way of naming it is taken too.
  auto path = !exists(given) && starts_with_any(given, {"oci:", "oci-archive:"})
                  ? std::string(after(given, ":"))
                  : given;
  const std::string tag(exists(path) ? "" : after(path, ":"));
  if (!exists(path)) path = std::string(before(path, ":"));
  if (!exists(path)) throw Error(given, "is not a local OCI folder or archive", kCopyHint);
  try {
    return BaseReader(path, architecture).read(tag, threads);
  } catch (const Json::exception& failure) {
    throw Error(path, std::string("is not a valid OCI image: ") + failure.what(), kCopyHint);
  }
}

}  // namespace envpack
