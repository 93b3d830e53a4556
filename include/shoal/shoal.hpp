// All of Shoal. The in-kernel routines need no link step; the batched ones link libshoal.
#pragma once

#include "shoal/device.hpp"

#if !defined(__CUDACC_RTC__)
#include "shoal/batch.hpp"
#include "shoal/check.hpp"
#include "shoal/device_array.hpp"
#endif
