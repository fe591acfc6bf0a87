#include "system/address.h"

#include "tests/testing.h"

namespace yolo {
namespace {

using testing::FailsWith;

TEST(Address, ReadsNamesAndBothKindsOfIpAddress) {
  EXPECT_EQ(ParseAddress("127.0.0.1:0").value(), (Address{"127.0.0.1", 0}));
  EXPECT_EQ(ParseAddress("localhost:65535").value(), (Address{"localhost", 65535}));
  EXPECT_EQ(ParseAddress("[::1]:80").value(), (Address{"::1", 80}));
}

TEST(Address, NeedsBothHostAndPort) {
  for (const char* text : {"", "80", ":80", "[]:80", "host", "host:", "host:-1", "host:65536",
                           "host:http", "host: 80", "::1:80", "[::1]", "[::1:80", "[host]:80"}) {
    EXPECT_THAT(ParseAddress(text), FailsWith("is not HOST:PORT")) << text;
  }
}

TEST(Address, ANameSettlesOnItsIpv4Address) {
  EXPECT_EQ(ResolveForListening({"localhost", 0}).value(), (Address{"127.0.0.1", 0}));
}

}  // namespace
}  // namespace yolo
