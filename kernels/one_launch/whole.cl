// One work-group runs the whole network for one row.

KERNEL(GROUP) row_whole(uint rows, CONSTANT_PARAMETERS FOR_TABLES(global int* bad_index), PORT_PARAMETERS) {
  DECLARE_ROW;
  const uint row = get_group_id(0);
  FETCH_REALS;
  LOAD_INPUTS;
  GROUP_BARRIER;
  ALL_STAGES;
}
