// Reads the program from memory, checks each instruction and hands it to its queue, in order.
module yolo_fetch
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        halt_i,
  input  logic [63:0] base_i,
  input  logic [31:0] first_i,
  input  logic [31:0] count_i,
  output outcome_e    verdict_o,  // IsDone once all are handed on.
  output mode_t       mode_o,

  output logic [8*InstructionBytes-1:0] instruction_o,
  output logic        gather_o,
  output logic        fill_o,
  output logic        compute_o,
  input  logic        room_i,     // In all queues, for at least two more.

  output port_state_t state_o,
  output read_out_t   axi_o,
  input  read_in_t    axi_i
);
  localparam int Bits = 8 * InstructionBytes;
  localparam int Words = InstructionBytes / WordBytes;
  localparam int Batch = BurstWords / Words;  // Instructions in one request.
  localparam int Depth = 32;

  // Ask for no more than the queue can take.
  logic [31:0] unasked_q;
  address_t address_q;
  logic [5:0] owed_q;  // Asked for and not yet handed on.
  logic [5:0] asking;
  logic ready, ask, word_valid, pop, valid;
  word_t word;

  assign asking = unasked_q[31:$clog2(Batch)] != 0 ? 6'(Batch) : 6'(unasked_q[$clog2(Batch)-1:0]);
  assign ask = ready && unasked_q != 0 && owed_q <= 6'(Depth - Batch);

  logic [5:0] asked_q;

  always_ff @(posedge clk_i) begin
    asked_q <= ask ? asking : '0;
    unasked_q <= unasked_q - 32'(asked_q);
    owed_q <= owed_q + asked_q - 6'(pop);
    if (ask) address_q <= address_q + address_t'(BurstWords);
    if (halt_i) begin
      {asked_q, owed_q, unasked_q, address_q} <= {12'd0, count_i, address_t'(first_i * Words)};
    end
  end

  yolo_reader u_reader (
    .clk_i, .rst_i, .halt_i, .base_i, .state_o,
    .start_i(ask), .ready_o(ready), .address_i(address_q), .words_i(19'(asking) << $clog2(Words)),
    .valid_o(word_valid), .data_o(word), .axi_o, .axi_i
  );

  word_t [Words-2:0] earlier_q;
  logic [$clog2(Words)-1:0] word_q;
  logic [Bits-1:0] arriving, head;
  logic [1:0] unused;

  assign arriving = {word, earlier_q};

  always_ff @(posedge clk_i) begin
    if (word_valid) {earlier_q, word_q} <= {arriving[Bits-1:WordBits], word_q + 1'b1};
    if (halt_i) word_q <= '0;
  end

  yolo_fifo #(.Width(Bits), .Depth(Depth)) u_fetched (
    .clk_i, .rst_i(halt_i), .push_i(word_valid && &word_q), .data_i(arriving), .room_o(unused[0]),
    .pop_i(pop), .valid_o(valid), .data_o(head), .empty_o(unused[1])
  );

  // A count of zero would wrap, and too many words would overrun the writer's slack.
  begin_t opening;
  gather_t gather;
  fill_t fill;
  compute_t compute;
  logic begun_q, sound, unused_fields;
  logic [2:0] most_words;

  assign opening = head[$bits(begin_t)-1:0];
  assign gather = head[$bits(gather_t)-1:0];
  assign fill = head[$bits(fill_t)-1:0];
  assign compute = head[$bits(compute_t)-1:0];
  assign unused_fields = ^{gather, fill, compute};
  assign most_words = 3'(PlaneChannels / WordBytes) << mode_o.wide;
  assign pop = valid && room_i && verdict_o == IsRunning;

  always_comb begin
    unique case (opening.opcode)
      OpBegin: sound = !begun_q;
      OpGather: sound = begun_q && gather.rows != 0 && gather.row_words != 0 &&
                        gather.words != 0 && gather.phases != 0;
      OpFill: sound = begun_q && fill.rows != 0 && fill.target <= ToCurve;
      OpCompute: sound =
          begun_q && compute.inputs != 0 && compute.taps != 0 && compute.pitch != 0 &&
                         compute.pixels != 0 && compute.words != 0 && compute.words <= most_words &&
                         (!compute.partial || compute.pixels <= 17'(Lanes));
      default: sound = 0;
    endcase
  end

  logic valid_q, sound_q, foreign_q, spent_q, passes;

  assign passes = valid_q && sound_q && verdict_o == IsRunning;
  assign gather_o = passes && instruction_o[2:0] == OpGather;
  assign fill_o = passes && instruction_o[2:0] == OpFill;
  assign compute_o = passes && instruction_o[2:0] == OpCompute;

  always_ff @(posedge clk_i) begin
    {instruction_o, valid_q, sound_q} <= {head, pop, sound};
    spent_q <= unasked_q == 0 && owed_q == 0;
    foreign_q <= !begun_q && opening.identity != Identity;
    if (pop && !begun_q) begin
      begun_q <= 1;
      mode_o <= '{wide: opening.wide, min_code: opening.min_code, max_code: opening.max_code};
    end
    if (verdict_o == IsRunning) begin
      if (valid_q) verdict_o <= !sound_q ? IsBadInstruction : foreign_q ? IsWrongCore : IsRunning;
      else if (spent_q) verdict_o <= IsDone;
    end
    if (halt_i) {begun_q, valid_q, spent_q, verdict_o} <= {3'b0, IsRunning};
  end
endmodule
