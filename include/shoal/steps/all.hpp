#pragma once

#include "shoal/steps/checks.hpp"
#include "shoal/steps/compression.hpp"
#include "shoal/steps/eigenpairs.hpp"
#include "shoal/steps/elimination.hpp"
#include "shoal/steps/rank.hpp"
#include "shoal/steps/reflectors.hpp"
#include "shoal/steps/regression_merges.hpp"
#include "shoal/steps/staging.hpp"
