#pragma once

#include <map>

#include "blobs.hpp"

namespace envpack {

// The layers that envpack wrote into an earlier image. One that is absent or damaged has none.
class OldLayers {
 public:
  OldLayers(const std::string& path, const std::string& architecture, unsigned threads);

  // The layer that write_layer() would give for this tree, or null. It lasts as long as this does.
  const LayerBlob* find(const Tree& tree, const OutputOptions& options,
                        const Context& context) const;

 private:
  File file_;  // held open, since another pack may replace it
  std::map<std::string, LayerBlob> by_key_;
};

}  // namespace envpack
