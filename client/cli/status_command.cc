#include "system/status.h"

#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/client.h"
#include "client/formats/server_status.h"

namespace yolo::client {

absl::Status RunStatus(const std::string& address, bool json) {
  ASSIGN_OR_RETURN(const v1::GetStatusResponse status, Client(address).GetStatus());
  return Print(json ? StatusJson(status) : StatusText(address, status));
}

}  // namespace yolo::client
