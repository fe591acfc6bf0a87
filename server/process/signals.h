// How the process is told to stop.
#ifndef YOLO_SERVER_PROCESS_SIGNALS_H_
#define YOLO_SERVER_PROCESS_SIGNALS_H_

#include <chrono>

namespace yolo::server {

// Holds SIGTERM and SIGINT back for WaitForStopSignal, and ignores SIGPIPE. Call it before any
// thread is started, as threads inherit the setting.
void HoldStopSignals();

// Returns whether one of the two came within `timeout`. After that, a second one ends the process.
bool WaitForStopSignal(std::chrono::milliseconds timeout);

// Ends the process with status 1 if it still exists after `timeout`, whatever its threads are
// doing.
void ExitAtTheLatestIn(std::chrono::seconds timeout);

}  // namespace yolo::server

#endif  // YOLO_SERVER_PROCESS_SIGNALS_H_
