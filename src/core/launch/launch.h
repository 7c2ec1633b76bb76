// Queueing a kernel on a stream.
#pragma once

#include "core/launch/launch_params.h"

int cw_launch_run(const cw_launch *launch, cw_stream *stream);
