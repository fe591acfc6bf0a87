// The kinds of value that yolo-client's flags take.
#ifndef YOLO_CLIENT_CLI_FLAG_VALUES_H_
#define YOLO_CLIENT_CLI_FLAG_VALUES_H_

#include <CLI/CLI.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands.h"

namespace yolo::client {

// For CLI11, whose checks return their complaint, or nothing.
template <typename Accepts>
CLI::Validator Expect(const std::string& what, Accepts accepts) {
  return {[=](const std::string& text) {
            return accepts(text) ? "" : "\"" + text + "\" is not " + what;
          },
          ""};
}

inline CLI::Validator WholeNumberUpTo(int most) {
  return Expect(
      "a whole number from 1 to " + std::to_string(most), [most](const std::string& text) {
        int number = 0;
        // CLI11 would read a leading zero as octal.
        return absl::SimpleAtoi(text, &number) && number >= 1 && number <= most && text[0] != '0';
      });
}

template <typename Value>
CLI::Option* AddOption(CLI::App& command, const char* flag, const char* type, Value& value,
                       const std::string& help) {
  return command.add_option(flag, value, help)->type_name(type);
}

inline CLI::Validator NumberWithin(double least, double most) {
  return Expect(absl::StrCat("a number from ", least, " to ", most), [=](const std::string& text) {
    double number = 0;
    return absl::SimpleAtod(text, &number) && number >= least && number <= most;
  });
}

inline CLI::Validator Fraction() { return NumberWithin(0, 1); }

inline CLI::Option* AddSizeFlag(CLI::App& command, std::optional<FrameSize>& size,
                                const std::string& help) {
  const auto parse = [&size](const std::string& text) {
    const std::pair<std::string, std::string> sides = absl::StrSplit(text, absl::MaxSplits('x', 1));
    auto& [width, height] = size.emplace();
    if (!absl::SimpleAtoi(sides.first, &width) || !absl::SimpleAtoi(sides.second, &height) ||
        std::min(width, height) < 1 || std::max(width, height) > 16384) {
      throw CLI::ValidationError(
          "--size", "\"" + text + "\" is not WIDTHxHEIGHT with sides up to 16384, as in 1920x1080");
    }
  };
  return command.add_option_function<std::string>("--size", parse, help)->type_name("WxH");
}

inline CLI::Validator Path() {
  return Expect("a path", [](const std::string& text) { return !text.empty(); });
}

inline CLI::Validator HostAndPort() {
  return Expect("HOST:PORT, as in 127.0.0.1:50051", [](const std::string& text) {
    const size_t colon = text.rfind(':');
    int port = 0;
    return colon != std::string::npos && colon > 0 &&
           (text.starts_with("dns://") || text.find('/') == std::string::npos) &&
           absl::SimpleAtoi(text.substr(colon + 1), &port) && port >= 1 && port <= 65535;
  });
}

// A flag that may be repeated. `take` says whether it understood a value.
inline void AddEach(CLI::App& command, const std::string& flag, const char* type,
                    const std::string& example, const std::string& help,
                    const std::function<bool(const std::string&)>& take) {
  const auto parse = [=](const std::string& text) {
    if (!take(text))
      throw CLI::ValidationError(flag,
                                 absl::StrCat("\"", text, "\" is not ", type, ", as in ", example));
  };
  command.add_option_function<std::string>(flag, parse, help)->type_name(type)->trigger_on_parse();
}

// A label may hold anything, so the last = counts.
inline bool TakeClassThreshold(const std::string& text, BoxOptions& options) {
  const size_t equals = text.rfind('=');
  float& score = options.class_thresholds.emplace_back(text.substr(0, equals), 0).second;
  return equals != std::string::npos && absl::SimpleAtof(text.substr(equals + 1), &score) &&
         score >= 0 && score <= 1;
}

inline bool TakeRegion(const std::string& text, BoxOptions& options) {
  const std::vector<std::string> words = absl::StrSplit(text, ',');
  std::array<float, 4>& region = options.regions.emplace_back();
  for (size_t i = 0; i < region.size(); ++i) {
    if (words.size() != region.size() || !absl::SimpleAtof(words[i], &region[i]) ||
        !std::isfinite(region[i]))
      return false;
  }
  return region[2] >= 1 && region[3] >= 1 &&
         std::max(region[0] + region[2], region[1] + region[3]) > 1;
}

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_FLAG_VALUES_H_
