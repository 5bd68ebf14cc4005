// An assertion as chipStar lowers it: the format is split at each string, and the strings are
// printed by the character. The work-item's number comes first and last, so that two lines cannot
// trade pieces unnoticed.
#ifdef IN_STEP
#define STEP() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define STEP()
#endif

static __global const char* spell(__global const char* at) {
  for (; *at != 0; ++at) {
    printf("%c", *at);
    STEP();
  }
  return at + 1;
}

__kernel void k(__global const char* strings) {
  uint id = 0;
  for (int axis = 2; axis >= 0; --axis) {
    id *= get_global_size(axis);
    id += get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
  }
  printf("%u ", id);
  strings = spell(strings);
  printf(":%u: ", 21u);
  strings = spell(strings);
  printf(": Device-side assertion `");
  spell(strings);
  printf("' failed. %u\n", id);
}
