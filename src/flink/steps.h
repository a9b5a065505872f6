#pragma once

#include "flink/outside.h"
#include "flink/script.h"
#include "plan/plan.h"

namespace tenon::flink {

/// The whole plan as a job of one mode. Throws Refused.
Script translate(const plan::Plan& plan, const Outside& outside, Mode mode);

}  // namespace tenon::flink
