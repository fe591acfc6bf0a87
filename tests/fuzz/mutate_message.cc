#include "tests/fuzz/mutate_message.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <vector>

namespace yolo::fuzz {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

constexpr int kHighestNewField = 32;

bool HasBytes(const UnknownField& field) {
  return field.type() == UnknownField::TYPE_LENGTH_DELIMITED;
}

// A small number, a neighbour of `old`, or a neighbour of a power of two of either sign.
uint64_t OddNumber(uint64_t old, std::minstd_rand& random) {
  const uint64_t power = uint64_t{1} << random() % (random() % 4 == 0 ? 64 : 32);
  const uint64_t centres[] = {1, random() % 16, old, power, power, -power};
  const uint64_t centre = centres[random() % std::size(centres)];
  return centre + random() % 3 - 1;
}

// Favours nested messages, but does not dwell on weights.
int PickField(const UnknownFieldSet& fields, std::minstd_rand& random) {
  std::vector<size_t> odds(fields.field_count(), 8);
  for (int i = 0; i < fields.field_count(); ++i) {
    if (HasBytes(fields.field(i)))
      odds[i] += std::min<size_t>(fields.field(i).length_delimited().size(), 64);
  }
  return std::discrete_distribution(odds.begin(), odds.end())(random);
}

// One of the values of field `number`, or nothing.
std::string PickValue(const std::string& message, int number, std::minstd_rand& random) {
  UnknownFieldSet fields;
  fields.ParseFromString(message);
  std::string value;
  for (int i = 0, seen = 0; i < fields.field_count(); ++i) {
    const UnknownField& field = fields.field(i);
    if (field.number() == number && HasBytes(field) && random() % ++seen == 0)
      value = field.length_delimited();
  }
  return value;
}

// `cousin` is reached by the same field numbers as `bytes`. Taking its place rewires a graph.
void Mutate(std::string& bytes, const std::string& cousin, std::minstd_rand& random,
            const MutateBytes& mutate_bytes) {
  UnknownFieldSet fields;
  if (!fields.ParseFromString(bytes) || fields.empty()) return mutate_bytes(bytes);
  const int index = PickField(fields, random);
  UnknownField& field = *fields.mutable_field(index);
  const int new_number = 1 + random() % kHighestNewField;
  const int choice = random() % 32;
  if (choice == 0) {
    fields.DeleteSubrange(index, 1);
  } else if (choice == 1) {
    fields.AddField(UnknownField(field));
  } else if (choice == 2) {
    fields.AddVarint(new_number, OddNumber(0, random));
  } else if (choice == 3) {
    mutate_bytes(*fields.AddLengthDelimited(new_number));
  } else if (HasBytes(field)) {
    const std::string other = PickValue(cousin, field.number(), random);
    std::string& value = *field.mutable_length_delimited();
    if (choice < 8) {
      value = other;
    } else {
      Mutate(value, other, random, mutate_bytes);
    }
  } else if (field.type() == UnknownField::TYPE_VARINT) {
    field.set_varint(OddNumber(field.varint(), random));
  } else if (field.type() == UnknownField::TYPE_FIXED32) {
    field.set_fixed32(OddNumber(field.fixed32(), random));
  }
  fields.SerializeToString(&bytes);
}

}  // namespace

void MutateMessage(std::string& bytes, std::minstd_rand& random, const MutateBytes& mutate_bytes) {
  Mutate(bytes, std::string(bytes), random, mutate_bytes);
}

}  // namespace yolo::fuzz
