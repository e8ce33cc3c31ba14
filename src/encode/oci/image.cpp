// An OCI image layout in a tar file, with the manifest.json that older Docker versions need.
#include <fmt/chrono.h>

#include <array>
#include <ctime>
#include "blobs.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"
#include "envpack/encode/image_name.hpp"
#include "old_layers.hpp"
#include "sink.hpp"

namespace envpack {
namespace {

using Json = nlohmann::json;

constexpr auto kManifestType = "application/vnd.oci.image.manifest.v1+json";

std::string text_of(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string time_text(std::int64_t seconds) {
  const auto time = fmt::gmtime(seconds);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &time)};
}

std::string path_of(const Json& descriptor) {
  return "blobs/" + replace_all(descriptor["digest"].get<std::string>(), ":", "/");
}

// Returns the blob's descriptor.
Json add_blob(Tree& files, const Blob& blob) {
  Json descriptor{
      {"mediaType", blob.media_type}, {"digest", blob.digest}, {"size", blob.content.size()}};
  if (!blob.key.empty()) descriptor["annotations"][kKeyAnnotation] = blob.key;
  files.put(path_of(descriptor), {.content = blob.content});
  return descriptor;
}

Json add_document(Tree& files, const std::string& media_type, const Json& document) {
  const auto text = text_of(document);
  return add_blob(files, {media_type, digest_text(Sha256().add(text).finish()), Content(text)});
}

// The base's user, entry point and variables stay.
void settle_how_it_runs(Json& run, const Layer& top, bool has_base) {
  std::string search_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  Strings variables;
  for (const auto& item : run["Env"]) {
    const auto variable = item.get<std::string>();
    if (variable.starts_with("PATH=")) {
      search_path = after(variable, "=");
    } else {
      variables.push_back(variable);
    }
  }
  variables.push_back("PATH=" + join(top.description.prefixes[0], "bin:") + search_path);
  run["Env"] = variables;
  if (!top.entry_point.empty()) {
    run["Entrypoint"] = top.entry_point;
    run.erase("Cmd");  // those were arguments for another program
  } else if (!has_base && !top.description.python.empty()) {
    run["Cmd"] = Strings{"python"};
  }
}

void add_indexes(Tree& files, const Json& settings, const Json& layers, const ImageName& name) {
  auto manifest = add_document(files, kManifestType,
                               {{"schemaVersion", 2},
                                {"mediaType", kManifestType},
                                {"config", settings},
                                {"layers", layers}});
  // containerd does not fill in Docker's defaults.
  auto full = name;
  if (full.registry.empty())
    full.registry = contains(name.repository, "/") ? "docker.io" : "docker.io/library";
  manifest["annotations"] = {{"org.opencontainers.image.ref.name", name.tag},
                             {"io.containerd.image.name", full.text()}};
  files.put_file("index.json",
                 text_of({{"schemaVersion", 2}, {"manifests", Json::array({manifest})}}));
  files.put_file("oci-layout", R"({"imageLayoutVersion":"1.0.0"})");
  Strings paths;
  for (const auto& layer : layers) paths.push_back(path_of(layer));
  const Json for_docker{
      {"Config", path_of(settings)}, {"RepoTags", Strings{name.text()}}, {"Layers", paths}};
  files.put_file("manifest.json", text_of(Json::array({for_docker})));
}

std::uint64_t write_image(const Layer& top, Output& output, const Context& context) {
  const auto& options = output.options();
  const std::string architecture = top.description.platform.machine == "x86_64" ? "amd64" : "arm64";
  auto [settings, base_layers] = options.base.empty()
                                     ? BaseImage()
                                     : read_base_image(options.base, architecture, context.threads);
  // An empty history would leave the base's layers without the entries that the new ones get.
  const bool keeps_history = base_layers.empty() || !settings["history"].empty();
  Tree files;
  auto layers = Json::array();
  for (const auto& blob : base_layers) layers.push_back(add_blob(files, blob));

  const std::map<const Layer*, std::string> parts{
      {&top, "application"}, {&top.lower[0], "interpreter"}, {&top.lower[1], "dependencies"}};
  std::uint64_t total = 0;
  std::int64_t newest = layout::kNeutralTime;
  for (const auto& [layer, name] : parts) {
    total += layer->tree.content_size();
    for (const auto& [path, entry] : layer->tree) newest = std::max(newest, entry.mtime);
  }
  const auto created = time_text(newest);
  const auto scratch = make_scratch_folder();
  std::uint64_t done = 0;
  context.reporter.progress(done, total);
  const OldLayers old(output.reuse_path(), architecture, context.threads);
  std::uint64_t reused_bytes = 0;
  const auto wrote = [&](std::uint64_t bytes) { context.reporter.progress(done += bytes, total); };
  for (const auto* layer : {&top.lower[0], &top.lower[1], &top}) {
    const auto* same = old.find(layer->tree, options, context);
    const auto blob =
        same != nullptr ? *same
                        : write_layer(layer->tree, join(scratch->temporary_path(), parts.at(layer)),
                                      options, context, wrote);
    if (same != nullptr) {
      reused_bytes += blob.content.size();
      wrote(layer->tree.content_size());
    }
    layers.push_back(add_blob(files, blob));
    settings["rootfs"]["diff_ids"].push_back(blob.tar_digest);
    if (keeps_history)
      settings["history"].push_back(
          {{"created", created}, {"created_by", "envpack: " + parts.at(layer)}});
  }
  if (!keeps_history) settings.erase("history");
  settings["rootfs"]["type"] = "layers";
  settings.update({{"os", "linux"}, {"architecture", architecture}, {"created", created}});
  settle_how_it_runs(settings["config"], top, !options.base.empty());
  add_indexes(files, add_document(files, "application/vnd.oci.image.config.v1+json", settings),
              layers, parse_image_name(options.tag));

  const auto sink = kTar.open(output, files);
  FileFacts no_facts(0);
  SliceReader slices(files, {}, no_facts);
  write_tree(files, slices, *sink, context.threads, [](std::uint64_t) {});
  sink->finish();
  return reused_bytes;
}

}  // namespace

// Hashing each layer twice is slow, so the level is lighter. That makes an image 5% larger.
const Codec kOci{.default_level = 3, .write = write_image};

}  // namespace envpack
