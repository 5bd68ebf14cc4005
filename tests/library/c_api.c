/* The host API from plain C. Channels' values come from sender.cpp, which uses the C++ headers. */
#include <devprint/devprint.h>

void send_values(int first, int count);
void print_line(const char* text);

static void add_up(const void* values, size_t count, void* total) {
  for (size_t at = 0; at < count; ++at) *(long*)total += ((const int*)values)[at];
}

static void show(const devprint_line* line, void* name) {
  printf("%s got '%s' (%zu bytes, descriptor %d, thread %d)\n", (const char*)name, line->text,
         line->size, line->descriptor, line->thread[0]);
}

int main(void) {
  long total = 0;
  if (devprint_flush() != 0) return 3;
  send_values(1, 100);
  devprint_subscription* const numbers = devprint_subscribe("numbers", sizeof(int), add_up, &total);
  devprint_flush();
  printf("%ld\n", total);
  printf("%d\n", devprint_subscribe("numbers", sizeof(int), add_up, &total) == NULL);
  printf("%d\n",
         devprint_subscribe("a name of more than thirty-two bytes", 1, add_up, NULL) == NULL);
  devprint_unsubscribe(devprint_subscribe("numbers", sizeof(long), add_up, NULL));
  send_values(1000, 1);
  devprint_unsubscribe(numbers);
  printf("%ld\n", total);
  send_values(1, 1);

  devprint_set_line_callback(show, "first");
  print_line("one");
  devprint_set_line_callback(show, "second");
  print_line("two\nthree");
  devprint_set_line_callback(NULL, NULL);
  print_line("four");
  devprint_set_line_callback(show, "at exit");
  print_line("five");
  return 0;
}
