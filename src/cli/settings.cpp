#include "settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "envpack/base/path.hpp"

namespace envpack {
namespace {

// Placeholders: {file} is the output, {archive} is that with "#environment", {python} is the
// interpreter on a worker, and {s3} is the output's name in a bucket.
struct Consumer {
  std::string_view name;
  std::string_view for_archive;
  std::string_view for_executable;
  std::string_view for_py_files;
  bool is_python = false;  // the settings are Python code, not shell
};

constexpr std::string_view kSparkPyFiles = "spark-submit --py-files {file} app.py";

constexpr std::array kConsumers{
    Consumer{"spark",
             "export PYSPARK_DRIVER_PYTHON=python  # leave unset in cluster mode\n"
             "export PYSPARK_PYTHON={python}\nspark-submit --archives {archive} app.py",
             "export PYSPARK_DRIVER_PYTHON=python  # leave unset in cluster mode\n"
             "export PYSPARK_PYTHON={python}\nspark-submit --files {file} app.py",
             kSparkPyFiles},
    Consumer{"yarn",
             "spark-submit --master yarn --deploy-mode cluster \\\n  --conf "
             "spark.yarn.dist.archives={archive} \\\n"
             "  --conf spark.yarn.appMasterEnv.PYSPARK_PYTHON={python} app.py",
             "spark-submit --master yarn --deploy-mode cluster --files {file} \\\n"
             "  --conf spark.yarn.appMasterEnv.PYSPARK_PYTHON={python} app.py",
             kSparkPyFiles},
    Consumer{"k8s",
             "spark-submit --master k8s://API_SERVER --deploy-mode cluster \\\n"
             "  --conf spark.kubernetes.file.upload.path=s3a://BUCKET/uploads \\\n"
             "  --archives {archive} --conf spark.pyspark.python={python} app.py",
             "spark-submit --master k8s://API_SERVER --deploy-mode cluster \\\n"
             "  --conf spark.kubernetes.file.upload.path=s3a://BUCKET/uploads \\\n"
             "  --files {file} --conf spark.pyspark.python={python} app.py",
             kSparkPyFiles},
    Consumer{"connect",
             "spark.addArtifact({archive}, "
             "archive=True)\nspark.conf.set(\"spark.sql.execution.pyspark.python\", {python})",
             "spark.addArtifact({file}, "
             "file=True)\nspark.conf.set(\"spark.sql.execution.pyspark.python\", {python})",
             "spark.addArtifact({file}, pyfile=True)", true},
    Consumer{"emr-serverless",
             "--conf spark.archives={s3}#environment \\\n--conf "
             "spark.emr-serverless.driverEnv.PYSPARK_DRIVER_PYTHON={python} \\\n"
             "--conf spark.emr-serverless.driverEnv.PYSPARK_PYTHON={python} \\\n--conf "
             "spark.executorEnv.PYSPARK_PYTHON={python}",
             "", "--conf spark.submit.pyFiles={s3}"},
    Consumer{"flink", "flink run -pyarch {archive} -pyexec {python} -py app.py", "",
             "flink run -pyfs {file} -py app.py"},
    Consumer{"dask", "cluster = dask_yarn.YarnCluster(environment={file})", "",
             "client.upload_file({file})", true},
};

// Spark reads paths as URIs, in lists with commas.
std::string as_uri(const std::string& path) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("/._-+~", std::string(1, static_cast<char>(c)));
  };
  if (std::ranges::all_of(path, is_plain) && !path.starts_with('-')) return path;
  std::string uri = "file://";
  for (const unsigned char c : absolute_path(path)) {
    uri += is_plain(c) ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

std::string escaped(std::string_view text, char quote) {
  return printable(
      replace_all(replace_all(text, "\\", "\\\\"), {&quote, 1}, std::string{'\\', quote}));
}

std::string shell_word(std::string_view text) {
  return printable(text) == text ? shell_quote(text) : "$'" + escaped(text, '\'') + "'";
}

std::string python_word(std::string_view text) {
  return '"' + escaped(text, '"') + '"';
}

}  // namespace

Strings consumer_names() {
  Strings names;
  for (const auto& consumer : kConsumers) names.emplace_back(consumer.name);
  return names;
}

Strings settings_for(const std::string& consumer_name, const Packed& packed, const Format& format) {
  const auto& consumer = *std::ranges::find(kConsumers, consumer_name, &Consumer::name);
  const auto quote = consumer.is_python ? python_word : shell_word;
  const auto delivery = format.product->delivery;
  const bool has_python = packed.layer.tree.has(layout::kPython);
  if (delivery != Delivery::imported && !has_python) return {};
  if (!packed.placement.fixed_prefix.empty())
    return {"export PYSPARK_PYTHON=" +
            shell_word(join(packed.placement.fixed_prefix, layout::kPython))};
  if (!format.spark_unpacks && delivery == Delivery::extracted) return {};

  const auto path = packed.path == "-" ? "env." + std::string(format.suffix.empty() ? format.name()
                                                                                    : format.suffix)
                                       : packed.path;
  const auto file = consumer.name == "dask" ? path : as_uri(path);
  const bool is_executable = delivery == Delivery::run;
  const auto python =
      is_executable ? "./" + std::string(name_of(path))
                    : join(join(consumer.is_python || consumer.name == "flink" ? "environment"
                                                                               : "./environment",
                                packed.placement.arcroot),
                           layout::kPython);
  const auto lines = delivery == Delivery::imported ? consumer.for_py_files
                     : is_executable                ? consumer.for_executable
                                                    : consumer.for_archive;
  Strings settings;
  for (const auto line : split(lines, "\n")) {
    settings.push_back(fmt::format(
        fmt::runtime(line), fmt::arg("file", quote(file)),
        fmt::arg("archive", quote(file + "#environment")), fmt::arg("python", quote(python)),
        fmt::arg("s3", quote("s3://BUCKET/" + std::string(name_of(path))))));
  }
  return settings;
}

}  // namespace envpack
