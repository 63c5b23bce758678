// Makes a product of dense/product.cl the sum over a batch that gives a gradient. It stands in for the
// epilogue, of which there is none, and the depth is the kernel's last argument.

#define DEPTH batch_rows
#define EPILOGUE_PARAMETERS uint batch_rows
#define EPILOGUE_ARGUMENTS batch_rows

#define FINISH(layer, head, row, column) (head)
#define FINISH_FOUR(layer, heads, row, column, width) (heads)
#define FINISH_HAS_LANES 1
#define finish_lanes(layer, heads, row, column, arguments) (heads)
