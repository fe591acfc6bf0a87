#include "client/formats/server_status.h"

#include <google/protobuf/util/json_util.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/formats/text.h"
#include "system/status.h"

namespace yolo::client {
namespace {

std::string LabelLines(const v1::Model& model) {
  constexpr size_t kLineBytes = 100;
  std::string lines;
  std::string line = "  classes:";
  for (int id = 0; id < model.labels_size(); ++id) {
    const std::string entry = absl::StrCat(" ", id, "=", Printable(model.labels(id)),
                                           id + 1 < model.labels_size() ? "," : "");
    if (line.size() + entry.size() > kLineBytes) lines += std::exchange(line, "   ") + "\n";
    line += entry;
  }
  return lines + line + "\n";
}

std::string DeviceLines(const v1::Device& device) {
  const std::string state =
      absl::StrReplaceAll(absl::AsciiStrToLower(v1::DeviceState_Name(device.state())),
                          {{"device_state_", ""}, {"_", "-"}});
  const auto detail = [](const std::string& text) {
    return text.empty() ? "" : ": " + Printable(text);
  };
  std::string text =
      absl::StrCat("\ndevice ", Printable(device.name()), detail(device.description()), "\n  ",
                   state, detail(device.reason()), "\n");
  if (device.lanes() > 0) {
    absl::StrAppendFormat(&text, "  load %.0f%%, %s answered", 100 * device.load(),
                          Count(device.images(), "image"));
    if (device.has_power_watts()) absl::StrAppendFormat(&text, ", %.1f W", device.power_watts());
    if (device.has_temperature_celsius())
      absl::StrAppendFormat(&text, ", %.0f C", device.temperature_celsius());
    absl::StrAppendFormat(&text, "\n  %d of %s busy, batches of up to %d\n",
                          std::min(device.busy_lanes(), device.lanes()),
                          Count(device.lanes(), "lane"), device.max_batch());
  }
  for (const std::string& model : device.unfit_models())
    text += "  cannot run " + Printable(model) + "\n";
  return text;
}

}  // namespace

std::string StatusText(const std::string& address, const v1::GetStatusResponse& status) {
  const v1::Limits& limits = status.limits();
  std::string text = absl::StrFormat(
      "yolo-server %s at %s\n"
      "  queue: %s of %s requests, %s of %s bytes\n"
      "  largest image: %s bytes, %s pixels\n",
      Printable(status.version()), Printable(address), WithCommas(status.queue().requests()),
      WithCommas(limits.max_queue_requests()), WithCommas(status.queue().bytes()),
      WithCommas(limits.max_queue_bytes()), WithCommas(limits.max_request_bytes()),
      WithCommas(limits.max_pixels()));
  for (const v1::Device& device : status.devices()) text += DeviceLines(device);
  for (const std::string& error : status.model_errors())
    text += "\nnot loaded: " + Printable(error) + "\n";
  for (const v1::Model& model : status.models()) {
    absl::StrAppendFormat(
        &text, "\nmodel %s: %s, %s, %dx%d\n  digest: %s\n%s", Printable(model.name()),
        model.task() == v1::TASK_CLASSIFY ? "classify" : "detect", Printable(model.precision()),
        model.input_width(), model.input_height(), Printable(model.digest()), LabelLines(model));
  }
  return text;
}

std::string StatusJson(const v1::GetStatusResponse& status) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  // It fails only for types that are not linked in.
  google::protobuf::util::MessageToJsonString(status, &json, options);
  return json + "\n";
}

}  // namespace yolo::client
