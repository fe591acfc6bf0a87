#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/image_run.h"
#include "client/cli/load.h"
#include "client/formats/text.h"
#include "system/status.h"

namespace yolo::client {
namespace {

using Json = nlohmann::ordered_json;

// A folder may be of any size, and all of this is held in memory.
constexpr size_t kMaxImages = 1000;

template <typename Request>
absl::StatusOr<std::vector<std::string>> MakeRequests(const ImageRun& run,
                                                      const BenchOptions& options) {
  auto request = run.BlankRequest<Request>();
  std::vector<std::string> requests;
  for (const Input& input : std::span(run.inputs).first(std::min(run.inputs.size(), kMaxImages))) {
    absl::StatusOr<std::string> bytes = input.Read(run.max_request_bytes);
    RETURN_IF_ERROR(About(input.path, bytes.status()));
    request.set_encoded(*std::move(bytes));
    requests.push_back(request.SerializeAsString());
  }
  if (!requests.empty()) return requests;

  v1::RawImage& raw = *request.mutable_raw();
  raw.set_format(v1::PIXEL_FORMAT_RGB);
  raw.set_width(options.size ? options.size->width : run.model.input_width());
  raw.set_height(options.size ? options.size->height : run.model.input_height());
  raw.mutable_pixels()->resize(size_t{3} * raw.width() * raw.height());
  std::ranges::generate(*raw.mutable_pixels(), std::minstd_rand());
  return std::vector{request.SerializeAsString()};
}

Json Summarise(const Load& load, const LoadResult& result) {
  const std::vector<double>& times = result.latencies_ms;
  const auto at = [&](double share) {
    return times.empty() ? Json() : Json(times[std::ceil(share * times.size()) - 1]);
  };
  Json failures = Json::object();
  for (const auto& [code, count] : result.failures)
    failures[absl::StatusCodeToString(code)] = count;
  return {{"images_per_second", result.images / load.duration.count()},
          {"p50_ms", at(0.5)},
          {"p99_ms", at(0.99)},
          {"max_ms", at(1)},
          {"images", result.images},
          {"seconds", load.duration.count()},
          {"failures", failures},
          {"devices", result.by_device},
          {"simulated", result.simulated}};
}

std::string AsText(const Json& summary) {
  std::string text =
      absl::StrFormat("%.1f images/s%s\n", summary["images_per_second"].get<double>(),
                      summary["simulated"] ? ", with simulated cards" : "");
  if (!summary["max_ms"].is_null()) {
    absl::StrAppendFormat(&text, "latency: p50 %.2f ms, p99 %.2f ms, longest %.2f ms\n",
                          summary["p50_ms"].get<double>(), summary["p99_ms"].get<double>(),
                          summary["max_ms"].get<double>());
  }
  for (const auto& [device, count] : summary["devices"].items())
    text += "  " + Printable(device) + ": " + Count(count, "image") + "\n";
  for (const auto& [code, count] : summary["failures"].items())
    text += "  " + code + ": " + Count(count, "request") + "\n";
  return text;
}

}  // namespace

absl::Status RunBench(const Client& client, const BenchOptions& options) {
  ASSIGN_OR_RETURN(ImageRun run, ImageRun::Plan(client, options, v1::TASK_UNSPECIFIED));
  if (options.priority.empty()) run.bulk = false;
  Load load{.classify = run.model.task() == v1::TASK_CLASSIFY,
            .per_second = options.per_second,
            .jobs = static_cast<int>(run.jobs),
            .warm_up = std::chrono::duration<double>(options.warm_up_s),
            .duration = std::chrono::duration<double>(options.duration_s),
            .deadline = std::chrono::milliseconds(options.deadline_ms)};
  ASSIGN_OR_RETURN(load.requests, load.classify ? MakeRequests<v1::ClassifyRequest>(run, options)
                                                : MakeRequests<v1::DetectRequest>(run, options));
  const LoadResult result = RunLoad(client, load);
  RETURN_IF_ERROR(result.fault);
  const Json summary = Summarise(load, result);
  return Print(options.json ? JsonLine(summary) + "\n" : AsText(summary));
}

}  // namespace yolo::client
