#pragma once

#include "nostos/text.h"
