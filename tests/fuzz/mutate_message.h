// Changing a Protocol Buffer's bytes mostly breaks the lengths around them. This keeps them right.
#ifndef YOLO_TESTS_FUZZ_MUTATE_MESSAGE_H_
#define YOLO_TESTS_FUZZ_MUTATE_MESSAGE_H_

#include <functional>
#include <random>
#include <string>

namespace yolo::fuzz {

using MutateBytes = std::function<void(std::string&)>;

// Changes, adds, repeats or drops one field at any depth, without a schema. Whatever is not a
// message goes to `mutate_bytes`.
void MutateMessage(std::string& bytes, std::minstd_rand& random, const MutateBytes& mutate_bytes);

}  // namespace yolo::fuzz

#endif  // YOLO_TESTS_FUZZ_MUTATE_MESSAGE_H_
