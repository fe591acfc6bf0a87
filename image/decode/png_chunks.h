#ifndef YOLO_IMAGE_DECODE_PNG_CHUNKS_H_
#define YOLO_IMAGE_DECODE_PNG_CHUNKS_H_

#include <string>
#include <string_view>

namespace yolo::image {

// The contents of all chunks of one `type`, such as "IDAT", joined. The search ends at the first
// of them that is damaged.
std::string JoinPngChunks(std::string_view png, std::string_view type);

}  // namespace yolo::image

#endif  // YOLO_IMAGE_DECODE_PNG_CHUNKS_H_
