// Power and temperature. What no sensor tells is left unset.
#ifndef YOLO_DEVICE_XRT_SENSORS_H_
#define YOLO_DEVICE_XRT_SENSORS_H_

#include <filesystem>
#include <string>

#include "device/card/protocol.h"

namespace yolo::device::worker {

// From XRT's "electrical" and "thermal" reports, whatever they hold.
card::v1::Readings AlveoReadings(const std::string& electrical, const std::string& thermal);

// A Kria's whole module, or the sum of a development board's rails; and the chip's hottest place.
card::v1::Readings ZynqReadings(const std::filesystem::path& hwmon = "/sys/class/hwmon");

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_SENSORS_H_
