#include "model/import/cfg_section.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "model/import/text_lines.h"
#include "system/status.h"

namespace yolo::model {
namespace {

// No setting is near this, and below it no sum or small multiple of settings overflows.
constexpr double kMaxMagnitude = 1e6;

std::string Trimmed(absl::string_view text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

}  // namespace

absl::StatusOr<std::vector<CfgSection>> CfgSection::ReadAll(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, ReadLines(path));
  std::vector<CfgSection> sections;
  for (int number = 1; number <= std::ssize(lines); ++number) {
    const std::string& whole = lines[number - 1];
    const std::string line = Trimmed(whole.substr(0, whole.find_first_of("#;")));
    if (line.empty()) continue;
    if (line.front() == '[' && line.back() == ']') {
      CfgSection& section = sections.emplace_back();
      section.file_ = path.string();
      section.line_ = number;
      section.type_ = absl::AsciiStrToLower(Trimmed(line.substr(1, line.size() - 2)));
      continue;
    }
    const size_t equals = line.find('=');
    if (equals == std::string::npos || sections.empty()) {
      return Invalid(path.string(), ":", number, ": expected ",
                     sections.empty() ? "[net]" : "[section] or key=value", ", found ",
                     Quoted(line));
    }
    const Entry entry{Trimmed(line.substr(equals + 1)), number};
    const auto [first, fresh] = sections.back().entries_.emplace(
        absl::AsciiStrToLower(Trimmed(line.substr(0, equals))), entry);
    if (!fresh && first->second.value != entry.value) first->second.contradicted_at = number;
  }
  return sections;
}

std::string CfgSection::Word(const std::string& key, const std::string& fallback) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return fallback;
  Entry& entry = found->second;
  if (entry.contradicted_at != 0 && !entry.read) {
    Refuse(key, absl::StrCat("line ", entry.contradicted_at, " gives it another value. Keep one."));
  }
  entry.read = true;
  return absl::AsciiStrToLower(entry.value);
}

template <typename T>
std::vector<T> CfgSection::List(const std::string& key) {
  std::vector<T> values;
  const std::string text = Word(key, "");
  for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    double value = 0;
    if (!absl::SimpleAtod(item, &value) || !(std::abs(value) <= kMaxMagnitude) ||
        static_cast<T>(value) != value) {
      Refuse(key, absl::StrCat(Quoted(Trimmed(item)), " is not a ",
                               std::is_integral_v<T> ? "whole " : "", "number up to a million"));
      return {};
    }
    values.push_back(static_cast<T>(value));
  }
  if (values.empty()) Refuse(key, absl::StrCat("needs a value for ", key));
  return values;
}

template <typename T>
T CfgSection::Single(const std::string& key, std::optional<T> fallback) {
  if (fallback && !Has(key)) return *fallback;
  const std::vector<T> values = List<T>(key);
  if (values.size() > 1) Refuse(key, "takes one number, with a point for decimals and no comma");
  return values.size() == 1 ? values[0] : fallback.value_or(0);
}

int CfgSection::Integer(const std::string& key, std::optional<int> fallback) {
  return Single<int>(key, fallback);
}
double CfgSection::Real(const std::string& key, double fallback) {
  return Single<double>(key, fallback);
}
std::vector<int> CfgSection::Integers(const std::string& key) { return List<int>(key); }
std::vector<double> CfgSection::Reals(const std::string& key) { return List<double>(key); }

void CfgSection::Ignore(const char* keys) {
  for (const absl::string_view key : absl::StrSplit(keys, ' ')) {
    if (const auto found = entries_.find(std::string{key}); found != entries_.end()) {
      found->second.read = true;
    }
  }
}

void CfgSection::RequireNeutral(const char* keys, double value) {
  for (const std::string& key : std::vector<std::string>(absl::StrSplit(keys, ' '))) {
    if (Real(key, value) != value) {
      Refuse(key, absl::StrCat("changes the result and is not supported; only ", value, " is"));
    }
  }
}

void CfgSection::RefuseUnreadKeys() {
  for (const auto& [key, entry] : entries_) {
    if (!entry.read) {
      Refuse(key, "unknown key, which may change the result. If it does not, remove the line.");
    }
  }
}

std::string CfgSection::Where(const std::string& key) const {
  return absl::StrCat(file_, ":", Has(key) ? entries_.at(key).line : line_);
}

void CfgSection::Refuse(const std::string& key, const std::string& reason) {
  const std::string subject =
      Has(key) ? absl::StrCat(key, "=", entries_.at(key).value) : absl::StrCat("[", type_, "]");
  problems_.push_back(absl::StrCat(Where(key), ": ", Quoted(subject), ": ", reason));
}

}  // namespace yolo::model
