// Makes a product of portable/product.cl the sum over a batch that gives a gradient. It takes the place of
// the generated epilogue, and the depth is the kernel's last argument.
#pragma once

#define DEPTH batch_rows
#define POSITIONS 1
#define X_STEP 0
#define WEIGHT_GROUPS 1
#define W_GROUP_STEP 0
#define X_GROUP_STEP 0

#define EPILOGUE_PARAMETERS uint batch_rows
#define EPILOGUE_ARGUMENTS batch_rows
#define EPILOGUE_HAS_LANES 1
#define INTEGER_RESULT 0
#define WIDE_RESULT 0

#define epilogue(layer, head, row, column, arguments) (head)
#define epilogue_lanes(layer, heads, row, column, arguments) (heads)
