#include "base/address_space.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

// OpenBLAS exports its pool of buffers, but declares it in no installed header.
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

enum {
  THREAD_MEGABYTES = 8 + 64, // a thread's usual stack, and the heap that malloc gives it
  SPARE_MEGABYTES = 1,       // for the small allocations on the way
  POOL_BUFFERS = 50, // every build's pool holds this many; beyond its size it prints warnings
};

static bool is_limited(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static bool has_room(size_t megabytes) {
  size_t size = (megabytes + SPARE_MEGABYTES) << 20;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (trial == MAP_FAILED) return false;
  munmap(trial, size);
  return true;
}

bool address_space_fits_buffers(int count) {
  return has_room((size_t)count * BLAS_BUFFER_MEGABYTES);
}

// One thread is needed. More only add speed, so they leave the data three quarters of the room.
static int affordable_threads(int secured, int wanted) {
  if (secured == 0 && !address_space_fits_buffers(1)) return 0;
  int count = secured > 0 ? secured : 1;
  size_t each = BLAS_BUFFER_MEGABYTES + THREAD_MEGABYTES;
  while (count < wanted && has_room(4 * each * count)) count++;
  return count;
}

static void start_threads(int count) {
  void *buffers[POOL_BUFFERS];
  int held = count < POOL_BUFFERS ? count : POOL_BUFFERS;
  for (int i = 0; i < held; i++) buffers[i] = blas_memory_alloc(0);
  for (int i = 0; i < held; i++) blas_memory_free(buffers[i]);
    // OpenMP keeps these threads. It would end the program if it could not start one later.
#pragma omp parallel num_threads(count)
  {
#pragma omp barrier
  }
}

int address_space_secure_threads(int wanted) {
  static int secured;
  if (wanted <= secured || !(is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))) return wanted;
  int count = affordable_threads(secured, wanted);
  if (count > secured) start_threads(count);
  secured = count;
  return count;
}
