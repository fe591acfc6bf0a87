// detect HOST:PORT IMAGE: prints what is in one image.
#include <fstream>
#include <iostream>
#include <iterator>

#include "client/client.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: detect HOST:PORT IMAGE\n";
    return 2;
  }
  std::ifstream file(argv[2], std::ios::binary);
  yolo::v1::DetectRequest request;
  request.mutable_encoded()->assign(std::istreambuf_iterator<char>(file), {});
  request.set_threshold(0.5F);

  const auto reply = yolo::client::Client(argv[1]).Detect(request);
  if (!reply.ok()) {
    std::cerr << reply.status() << "\n";
    return 1;
  }
  for (const yolo::v1::Detection& found : reply->detections()) {
    std::cout << found.label() << " " << found.score() << " at " << found.box().x() << ", "
              << found.box().y() << "\n";
  }
}
