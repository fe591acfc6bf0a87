#include "system/status.h"

#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/client.h"
#include "client/formats/server_status.h"

namespace yolo::client {

absl::Status RunStatus(const Client& client, bool json) {
  ASSIGN_OR_RETURN(const v1::GetStatusResponse status, client.GetStatus());
  return Print(json ? StatusJson(status) : StatusText(client.address(), status));
}

absl::Status RunHealth(const Client& client) {
  RETURN_IF_ERROR(client.CheckHealth());
  return Print(client.address() + " is ready\n");
}

}  // namespace yolo::client
