// Types that the core's modules share. Those that the host also knows are in the generated
// yolo_isa_pkg.
package yolo_pkg;
  import yolo_isa_pkg::*;

  localparam int WordBits = 8 * WordBytes;
  localparam int Pairs = PlaneChannels / 2;
  // Multipliers in one cascade. Two cascades serve each pair of outputs.
  localparam int Chain = WordBytes / 2;
  // A cascade's sum of int8 products fits this, so the second weight sits this far above the first.
  localparam int FieldBits = 15 + $clog2(Chain);
  // Bursts stay within aligned blocks of this many words. So they cross no page, and suit AXI3.
  localparam int BurstWords = 16;

  typedef logic [WordBits-1:0] word_t;
  typedef logic [27:0] address_t;  // In words, within a buffer.
  typedef logic [21:0] count_t;    // Of instructions.
  typedef logic [13:0] coordinate_t;
  typedef logic [ActivationBits-1:0] slot_t;  // In the activation buffer.
  typedef logic signed [15:0] code_t;
  typedef logic signed [FieldBits+7:0] weight_t;
  typedef logic signed [SumBits-1:0] sum_t;

  // Fixed for a run.
  typedef struct packed {
    logic  wide;
    code_t min_code;
    code_t max_code;
  } mode_t;

  // Instructions that each queue has finished.
  typedef struct packed {
    count_t       gathered;
    count_t [1:0] filled;
    count_t       read;
    count_t       stored;
  } progress_t;

  typedef struct packed {
    logic  valid;
    slot_t at;
    word_t data;
  } activation_write_t;

  // One word of half a row.
  typedef struct packed {
    logic        valid;
    logic [2:0]  target;
    logic [11:0] row;
    logic [2:0]  column;
    word_t       data;
  } table_write_t;

  // The pixels that the lanes work on together.
  typedef struct packed {
    slot_t                   at;
    coordinate_t [Lanes-1:0] x;
    coordinate_t [Lanes-1:0] y;
    logic [Lanes-1:0]        keep;
    logic [Lanes-1:0]        closes;  // The last pixel of the instruction.
  } group_t;

  // What becomes of a group's sums.
  typedef struct packed {
    logic [Lanes-1:0] keep;
    logic [Lanes-1:0] closes;
    logic [2:0]       words;
    logic [5:0]       channel_row;
    logic             curved;
    logic [3:0]       curve_page;
    logic [3:0]       segment_bits;
    address_t         address;
  } delivery_t;

  // What the accumulators do with one step's products.
  typedef struct packed {
    logic adds;
    logic starts_sum;
    logic ends_sum;
    logic first_sum;  // Of its group, so there is none to compare it with.
    logic emits;
  } action_t;

  typedef struct packed {
    slot_t            at;
    logic [Lanes-1:0] padded;
    logic [9:0]       pad_row;
    logic [11:0]      weight_row;
  } operands_t;

  // A word on its way to memory. `address` is that of the first word of its run.
  typedef struct packed {
    logic     valid;
    logic     closes;
    address_t address;
    word_t    data;
  } store_t;

  // What the array is doing in this cycle.
  typedef struct packed {
    logic busy;
    logic input_stall;
    logic weight_stall;
    logic output_stall;
  } activity_t;

  // AXI4 and AXI4-Lite, without the signals that are constant.
  typedef struct packed {
    logic        arvalid;
    logic [63:0] araddr;
    logic [7:0]  arlen;
  } read_out_t;

  typedef struct packed {
    logic       arready;
    logic       rvalid;
    logic       rlast;
    logic [1:0] rresp;
    word_t      rdata;
  } read_in_t;

  typedef struct packed {
    logic        awvalid;
    logic [63:0] awaddr;
    logic [7:0]  awlen;
    logic        wvalid;
    logic        wlast;
    word_t       wdata;
  } write_out_t;

  typedef struct packed {
    logic       awready;
    logic       wready;
    logic       bvalid;
    logic [1:0] bresp;
  } write_in_t;

  typedef struct packed {
    logic                          awvalid;
    logic [ControlAddressBits-1:0] awaddr;
    logic                          wvalid;
    logic [31:0]                   wdata;
    logic [3:0]                    wstrb;
    logic                          bready;
    logic                          arvalid;
    logic [ControlAddressBits-1:0] araddr;
    logic                          rready;
  } control_in_t;

  typedef struct packed {
    logic        awready;
    logic        wready;
    logic        bvalid;
    logic [1:0]  bresp;
    logic        arready;
    logic        rvalid;
    logic [31:0] rdata;
    logic [1:0]  rresp;
  } control_out_t;

  typedef struct packed {
    logic idle;   // No transfer is open.
    logic moved;  // The other side has just answered.
    logic error;
  } port_state_t;

  function automatic logic [63:0] byte_address(logic [63:0] base, address_t address);
    return base + (64'(address) << $clog2(WordBytes));
  endfunction
endpackage
