// Structs of bit fields that the host and the RTL core both read. A record is defined by a macro
// that lists its fields, lowest bits first, as U(name, bits) or, if signed, S(name, bits).
#ifndef YOLO_KERNELS_CORE_RECORD_H_
#define YOLO_KERNELS_CORE_RECORD_H_

#include <cstdint>
#include <cstring>

#define YOLO_RECORD_MEMBER(name, bits) int64_t name = 0;
#define YOLO_RECORD_UNSIGNED(name, bits) visit(Field{#name, bits, false}, record.name);
#define YOLO_RECORD_SIGNED(name, bits) visit(Field{#name, bits, true}, record.name);

#define YOLO_RECORD(Name, FIELDS)                                    \
  struct Name {                                                      \
    FIELDS(YOLO_RECORD_MEMBER, YOLO_RECORD_MEMBER)                   \
    template <typename Self, typename Visit>                         \
    static constexpr void Fields(Self& record, const Visit& visit) { \
      FIELDS(YOLO_RECORD_UNSIGNED, YOLO_RECORD_SIGNED)               \
    }                                                                \
  }

namespace yolo::core {

struct Field {
  const char* name;
  int bits;
  bool is_signed;

  // What the field holds after it is given `value`.
  constexpr int64_t Keep(int64_t value) const {
    const uint64_t high = static_cast<uint64_t>(value) << (64 - bits);
    return is_signed ? static_cast<int64_t>(high) >> (64 - bits)
                     : static_cast<int64_t>(high >> (64 - bits));
  }
};

template <typename Record>
constexpr int BitsOf() {
  int bits = 0;
  Record record;
  Record::Fields(record, [&](Field field, int64_t) { bits += field.bits; });
  return bits;
}

template <typename Record>
constexpr int kBytesOf = (BitsOf<Record>() + 7) / 8;

// Writes kBytesOf<Record> bytes. Returns the name of a field that its value does not fit, or null.
template <typename Record>
const char* Encode(const Record& record, uint8_t* bytes) {
  uint8_t room[kBytesOf<Record> + 8] = {};
  const char* misfit = nullptr;
  int at = 0;
  Record::Fields(record, [&](Field field, int64_t value) {
    if (field.Keep(value) != value) misfit = field.name;
    const uint64_t bits = (value & ((uint64_t{1} << field.bits) - 1)) << (at % 8);
    for (int i = 0; i < 8; ++i) room[at / 8 + i] |= static_cast<uint8_t>(bits >> (8 * i));
    at += field.bits;
  });
  std::memcpy(bytes, room, kBytesOf<Record>);
  return misfit;
}

template <typename Record>
Record Decode(const uint8_t* bytes) {
  uint8_t room[kBytesOf<Record> + 8] = {};
  std::memcpy(room, bytes, kBytesOf<Record>);
  Record record;
  int at = 0;
  Record::Fields(record, [&](Field field, int64_t& value) {
    int64_t bits = 0;
    std::memcpy(&bits, room + at / 8, sizeof(bits));
    value = field.Keep(bits >> (at % 8));
    at += field.bits;
  });
  return record;
}

}  // namespace yolo::core

#endif  // YOLO_KERNELS_CORE_RECORD_H_
