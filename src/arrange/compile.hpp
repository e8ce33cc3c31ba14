#pragma once

#include <optional>
#include <vector>

#include "envpack/model/phases.hpp"

namespace envpack {

// Compiles sources with the environment's own interpreter. Each result is the magic number and the
// body of a .pyc file, kept in `store`, or nothing for a source that is not valid Python.
std::vector<std::optional<Content>> compile_sources(const Image& image,
                                                    const std::vector<const Tree::Item*>& sources,
                                                    const std::string& cache, unsigned threads,
                                                    const File& store);

}  // namespace envpack
