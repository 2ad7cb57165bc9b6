#include <unistd.h>

int main() {
  char byte;
  while (read(0, &byte, 1) == 1 && write(0, &byte, 1) == 1) {
  }
}
