// What the command lines of the long-running programs share.
#ifndef YOLO_SYSTEM_PROGRAM_H_
#define YOLO_SYSTEM_PROGRAM_H_

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "system/abseil_locks.h"
#include "system/address.h"
#include "system/log.h"
#include "system/tls.h"

namespace yolo {

// A flag whose HOST:PORT goes to `take`.
inline CLI::Option* AddAddressFlag(CLI::App& app, const std::string& flag,
                                   const std::function<void(const Address&)>& take,
                                   const std::string& help) {
  const auto parse = [flag, take](const std::string& text) {
    const absl::StatusOr<Address> parsed = ParseAddress(text);
    if (!parsed.ok()) throw CLI::ValidationError(flag, absl::StrCat(parsed.status().message()));
    take(*parsed);
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("HOST:PORT");
}

// Unlike CLI11's own, it takes only the names, and shows only them.
template <typename Value, typename Target>
void AddChoiceFlag(CLI::App& app, const std::string& flag,
                   const std::map<std::string, Value>& choices, Target& target,
                   const std::string& help) {
  app.add_option_function<std::string>(
         flag, [choices, &target](const std::string& name) { target = choices.at(name); }, help)
      ->type_name("")
      ->check(CLI::IsMember(choices));
}

// An empty path, as from an unset variable, must not pass for leaving the flag out.
inline CLI::Option* AddFileFlag(CLI::App& app, const std::string& flag, std::filesystem::path& file,
                                const std::string& help) {
  return app
      .add_option_function<std::string>(
          flag, [&file](const std::string& path) { file = path; }, help)
      ->type_name("FILE")
      ->check([](const std::string& path) { return path.empty() ? "it names no file" : ""; });
}

// --PREFIXcert, --PREFIXkey and --PREFIXca, of which none comes without the others.
inline void AddMutualTlsFlags(CLI::App& app, const std::string& prefix, TlsFiles& files,
                              const std::string& peers) {
  const std::array flags = {AddFileFlag(app, prefix + "cert", files.certificate,
                                        "The PEM certificate to show to " + peers),
                            AddFileFlag(app, prefix + "key", files.key, "Its PEM key"),
                            AddFileFlag(app, prefix + "ca", files.authority,
                                        "The PEM certificate that signed those of " + peers)};
  for (size_t i = 0; i < flags.size(); ++i) flags[i]->needs(flags[(i + 1) % flags.size()]);
}

// Parses the command line, calls `run`, and returns the exit status: 0 for done, 1 if that failed,
// and 2 for wrong usage.
inline int RunProgram(CLI::App& app, int argc, char** argv,
                      const std::function<absl::Status()>& run) {
  SpeedUpAbseilLocks();
  app.set_version_flag("--version", app.get_name() + " " YOLO_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const absl::Status status = run();
  if (!status.ok()) Log(status.message());
  return status.ok() ? 0 : 1;
}

}  // namespace yolo

#endif  // YOLO_SYSTEM_PROGRAM_H_
