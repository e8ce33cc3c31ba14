#include "old_layers.hpp"

namespace envpack {

OldLayers::OldLayers(const std::string& path, const std::string& architecture, unsigned threads) {
  if (!is_file(path)) return;
  try {
    file_ = File(path);
    const auto [settings, layers] = read_base_image(file_.handle_path(), architecture, threads);
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const auto& tar_digest = settings["rootfs"]["diff_ids"][i];
      if (!layers[i].key.empty())
        by_key_[layers[i].key] = {layers[i], tar_digest.get<std::string>()};
    }
  } catch (const std::exception&) {
    return;
  }
}

const LayerBlob* OldLayers::find(const Tree& tree, const OutputOptions& options,
                                 const Context& context) const {
  const auto found =
      by_key_.empty() ? by_key_.end() : by_key_.find(layer_key(tree, options, context));
  return found == by_key_.end() ? nullptr : &found->second;
}

}  // namespace envpack
