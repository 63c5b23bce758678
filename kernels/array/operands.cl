// The operands of an expression. The host writes
//   OPERAND_PARAMETERS, OPERAND_ARGUMENTS   each array and its place, then each scalar; they end with a comma
//   Packs                                   a struct with one pack of each operand
//   load_packs(OPERAND_ARGUMENTS row, column, count, &in)
//   expression(&in)                         its value for one pack
#pragma once

#include "array/packs.cl"
#include "generated/expression.cl"

PARAMETER(RESULT);  // The type of the result's elements. Half is ushort.
