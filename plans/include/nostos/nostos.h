// All of the library: the engine, the plan builder, and what an extension needs.
#pragma once

#include "nostos/aggregate.h"
#include "nostos/arrow.h"
#include "nostos/catalogue.h"
#include "nostos/connector.h"
#include "nostos/engine.h"
#include "nostos/estimate.h"
#include "nostos/evaluator.h"
#include "nostos/function.h"
#include "nostos/message_sink.h"
#include "nostos/plan_builder.h"
#include "nostos/timing.h"
