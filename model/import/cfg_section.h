// The syntax of Darknet's cfg files.
#ifndef YOLO_MODEL_IMPORT_CFG_SECTION_H_
#define YOLO_MODEL_IMPORT_CFG_SECTION_H_

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo::model {

// One "[type]" and its keys. It remembers which keys were asked for, so that none is ignored by
// oversight, and it collects problems, so that a user learns of them all at once. A getter that
// meets a problem returns the fallback, or zero.
class CfgSection {
 public:
  static absl::StatusOr<std::vector<CfgSection>> ReadAll(const std::filesystem::path& path);

  const std::string& type() const { return type_; }
  bool Has(const std::string& key) const { return entries_.contains(key); }

  // Without a fallback the key is required.
  int Integer(const std::string& key, std::optional<int> fallback = std::nullopt);
  double Real(const std::string& key, double fallback);
  std::string Word(const std::string& key, const std::string& fallback);
  // Required lists, separated by commas.
  std::vector<int> Integers(const std::string& key);
  std::vector<double> Reals(const std::string& key);

  // Accepts keys, separated by spaces, that do not bear on the result.
  void Ignore(const char* keys);
  // Accepts such keys only where they have `value`, at which they do nothing.
  void RequireNeutral(const char* keys, double value);
  void RefuseUnreadKeys();

  // "FILE:LINE", of `key` if it is there and otherwise of the section.
  std::string Where(const std::string& key = "") const;
  void Refuse(const std::string& key, const std::string& reason);
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  struct Entry {
    std::string value;
    int line = 0;
    int contradicted_at = 0;  // A later line with the same key and another value.
    bool read = false;
  };

  template <typename T>
  std::vector<T> List(const std::string& key);
  template <typename T>
  T Single(const std::string& key, std::optional<T> fallback);

  std::string file_;
  int line_ = 0;
  std::string type_;
  std::map<std::string, Entry> entries_;
  std::vector<std::string> problems_;
};

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_CFG_SECTION_H_
