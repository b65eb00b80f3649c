#pragma once

#include "inspan/api.h"
#include "inspan/array.h"
#include "inspan/devices.h"
#include "inspan/error.h"
#include "inspan/eval.h"
#include "inspan/expr.h"
#include "inspan/functions.h"
#include "inspan/hough.h"
#include "inspan/image.h"
#include "inspan/profile.h"
#include "inspan/run.h"
