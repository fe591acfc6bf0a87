// yolo-card's command line. docs/cards.md describes it.
#include "device/xrt/serve.h"
#include "system/program.h"

int main(int argc, char** argv) {
  namespace worker = yolo::device::worker;
  worker::CardChoice card;
  yolo::Address address{"127.0.0.1", 50061};
  yolo::TlsFiles tls;
  bool spawned = false;

  CLI::App app("Lends this board's FPGA to a yolo-server, which names it with --remote-card.",
               "yolo-card");
  app.add_option("--xclbin", card.xclbin, "The xclbin, or a folder to choose it from")
      ->type_name("FILE|DIR")
      ->envname("YOLO_XCLBIN")
      ->check(CLI::Validator(CLI::ExistingPath).description(""))
      ->required();
  app.add_option("--device", card.device, "A PCI address, if there are several cards")
      ->type_name("ADDRESS");
  yolo::AddAddressFlag(
      app, "--listen", [&](const yolo::Address& given) { address = given; },
      "Beyond loopback it takes TLS")
      ->check([](const std::string& text) {
        return text.ends_with(":0") ? "a server needs to know the port" : "";
      })
      ->default_str(address.ToString());
  yolo::AddMutualTlsFlags(app, "--tls-", tls, "servers");
  app.add_flag("--spawned", spawned)->group("");
  return yolo::RunProgram(app, argc, argv, [&] {
    return spawned ? worker::ServeParent(card) : worker::ServeNetwork(card, address, tls);
  });
}
