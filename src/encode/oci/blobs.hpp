// The pieces of a container image, each of which is named by its SHA-256.
#pragma once

#include <nlohmann/json.hpp>

#include "envpack/encode/output.hpp"
#include "envpack/model/phases.hpp"

namespace envpack {

struct Blob {
  std::string media_type;
  std::string digest;  // "sha256:" and hexadecimal digits
  Content content;
  std::string key{};  // for a layer of envpack's: a hash of all that decides its bytes
};

constexpr auto kKeyAnnotation = "envpack.layer.key";

struct LayerBlob : Blob {
  std::string tar_digest;  // of its bytes before compression
};

inline std::string digest_text(const Sha256::Result& hash) {
  return "sha256:" + to_hex(hash);
}

// Compresses a tree into a new file at `path`.
LayerBlob write_layer(const Tree& tree, const std::string& path, const OutputOptions& options,
                      const Context& context, const std::function<void(std::uint64_t)>& wrote);
// The key that write_layer() would give. It reads only the files that are not remembered.
std::string layer_key(const Tree& tree, const OutputOptions& options, const Context& context);

struct BaseImage {
  nlohmann::json settings = nlohmann::json::object();
  std::vector<Blob> layers{};
};

// Reads an OCI folder or archive, given as PATH or PATH:TAG, and checks every blob that it returns.
BaseImage read_base_image(const std::string& given, const std::string& architecture,
                          unsigned threads);

}  // namespace envpack
