// An optimiser merges these calls into two, whose formats are chosen at run time.
__kernel void k(__global char* scratch) {
  const int id = get_local_id(0);
  if (id % 2 == 0) {
    printf("even %d", id);
  } else {
    printf("odd %d", id);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 2) {
    scratch[id] = 1;
    printf(" is low %d\n", id);
  } else {
    printf(" is high %d\n", id);
  }
}
