# How one frame went. The header is the output depth's.
std_msgs/Header header

string method

# Seconds inside the library call.
float32 processing_time
# Seconds from the header's stamp to publication, on the node's clock.
float32 latency

# Shares of pixels that hold a value, from 0 to 1.
float32 input_coverage
float32 output_coverage
float32 mean_confidence

# Error on measurements that were hidden from the method, in metres. NaN when not measured.
float32 self_check_mae
float32 self_check_rmse

# Counts since the node started.
uint64 frames_processed
uint64 frames_dropped
