#ifndef YOLO_IMAGE_JPEG_GUARD_H_
#define YOLO_IMAGE_JPEG_GUARD_H_

#include <csetjmp>
#include <cstdio>

// It uses FILE without including <cstdio>.
#include <jpeglib.h>

// It depends on the configuration that jpeglib.h brings in.
#include <jerror.h>

namespace yolo::image {

// A libjpeg error handler that gives control back to the caller instead of ending the process.
class JpegGuard : public jpeg_error_mgr {
 public:
  JpegGuard() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) {
      auto* guard = static_cast<JpegGuard*>(codec->err);
      guard->format_message(codec, guard->message_);
      std::longjmp(guard->escape_, 1);
    };
    output_message = [](j_common_ptr) {};
  }

  // Every libjpeg call that can fail goes inside `calls`. A failure jumps out of it, so it may
  // hold nothing with a destructor across such a call.
  template <typename Calls>
  [[nodiscard, gnu::noinline]] bool Try(const Calls& calls) {
    if (setjmp(escape_) != 0) return false;
    calls();
    return true;
  }

  // Why Try failed.
  const char* message() const { return message_; }

 private:
  std::jmp_buf escape_{};
  char message_[JMSG_LENGTH_MAX] = "";
};

}  // namespace yolo::image

#endif  // YOLO_IMAGE_JPEG_GUARD_H_
