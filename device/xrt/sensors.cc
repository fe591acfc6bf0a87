#include "device/xrt/sensors.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "system/sysfs.h"

namespace yolo::device::worker {
namespace {

using Json = nlohmann::json;

std::string Text(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

// XRT writes numbers as text, and 0 for a sensor that is not there.
double Positive(const Json& object, const char* key) {
  double value = 0;
  return absl::SimpleAtod(Text(object, key), &value) && value > 0 ? value : 0;
}

void NoteTemperature(double celsius, card::v1::Readings& readings) {
  if (!readings.has_temperature_celsius() || celsius > readings.temperature_celsius())
    readings.set_temperature_celsius(celsius);
}

}  // namespace

card::v1::Readings AlveoReadings(const std::string& electrical, const std::string& thermal) {
  const auto parse = [](const std::string& text) {
    return Json::parse(text, nullptr, /*allow_exceptions=*/false);
  };
  card::v1::Readings readings;
  if (const double watts = Positive(parse(electrical), "power_consumption_watts"); watts > 0)
    readings.set_power_watts(watts);
  const Json report = parse(thermal);
  if (!report.contains("thermals")) return readings;
  for (const Json& sensor : report["thermals"]) {
    const double celsius = Positive(sensor, "temp_C");
    if (celsius > 0 && absl::AsciiStrToLower(Text(sensor, "location_id")).starts_with("fpga"))
      NoteTemperature(celsius, readings);
  }
  return readings;
}

card::v1::Readings ZynqReadings(const std::filesystem::path& hwmon) {
  card::v1::Readings readings;
  for (const std::filesystem::path& sensor : sysfs::List(hwmon)) {
    const std::string name = sysfs::Word(sensor / "name");
    if (const auto microwatts = sysfs::Number(sensor / "power1_input");
        microwatts && name.starts_with("ina2")) {
      readings.set_power_watts(readings.power_watts() + *microwatts / 1e6);
    }
    if (name != "ams" && name != "xadc" && name != "iio_hwmon") continue;
    for (const char* file : {"temp1_input", "temp2_input", "temp3_input"}) {
      if (const auto millidegrees = sysfs::Number(sensor / file))
        NoteTemperature(*millidegrees / 1e3, readings);
    }
  }
  return readings;
}

}  // namespace yolo::device::worker
