/* A stand-in for libnvidia-ml.so.1 with two GPUs of 80 GiB. GPU 0 runs PROCESSES
 * processes, the first of them the sampler's parent; GPU 1 is empty.
 *
 *   cc -shared -fPIC [-DFAULT] -o driver.so driver.c
 *
 * The faults are the macros tested with #if below. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef PROCESSES
#define PROCESSES 1
#endif
#ifndef INIT_RESULT
#define INIT_RESULT 0
#endif
#define GIB (1ULL << 30)

enum { SUCCESS = 0, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7, GPU_IS_LOST = 15 };

typedef struct { int index, samples; } *device;
typedef struct { unsigned long long total, free, used; } memory;
typedef struct { unsigned version; unsigned long long total, reserved, free, used; } memory_v2;
typedef struct { unsigned gpu, memory; } utilization;
typedef struct { unsigned pid; unsigned long long used; unsigned gpu_instance, compute_instance; } process;

static __typeof__(*(device)0) devices[] = {{0, 0}, {1, 0}};

/* What every reading of a GPU answers. Faults begin after its first sample. */
static int health(device d) {
#if defined(UNSUPPORTED)
  return NOT_SUPPORTED;
#elif defined(LOSE_GPU)
  if (d->index == LOSE_GPU && d->samples > 0) return GPU_IS_LOST;
#elif defined(HANG_FROM_GPU)
  while (d->index >= HANG_FROM_GPU && d->samples > 0) sleep(1);
#elif defined(CRASH)
  if (d->samples > 0) abort();
#endif
  return SUCCESS;
}

int nvmlInit_v2(void) { return INIT_RESULT; }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, device *d) { *d = &devices[i]; return SUCCESS; }
int nvmlDeviceGetUUID(device d, char *s, unsigned n) { snprintf(s, n, "GPU-stand-in-%d", d->index); return SUCCESS; }

#if !defined(NO_COUNT)
int nvmlDeviceGetCount_v2(unsigned *n) { *n = 2; return SUCCESS; }
#endif

int nvmlDeviceGetMemoryInfo(device d, memory *m) {
  m->total = 80 * GIB;
  m->used = d->index == 0 ? 71 * GIB : GIB;
  return health(d);
}

#if !defined(OLD_DRIVER)
const char *nvmlErrorString(int result) { return "stand-in error"; }
int nvmlDeviceGetName(device d, char *s, unsigned n) { snprintf(s, n, "Stand-in 80GB"); return SUCCESS; }
int nvmlDeviceGetUtilizationRates(device d, utilization *u) { u->gpu = d->index == 0 ? 63 : 0; return health(d); }
int nvmlDeviceGetPowerUsage(device d, unsigned *milliwatts) { *milliwatts = 412500; return health(d); }
int nvmlDeviceGetTemperature(device d, int sensor, unsigned *celsius) { *celsius = 61; return health(d); }

int nvmlDeviceGetMemoryInfo_v2(device d, memory_v2 *m) {
  m->total = 80 * GIB;
  m->used = d->index == 0 ? 70 * GIB : 0;
  return health(d);
}

int nvmlDeviceGetComputeRunningProcesses_v3(device d, unsigned *n, process *p) {
  unsigned room = *n;
  if (health(d) != SUCCESS) return health(d);
  *n = d->index == 0 ? PROCESSES : 0;
  if (room < *n) return INSUFFICIENT_SIZE;
  /* The others have PIDs above the kernel's limit, and no memory reading. */
  for (unsigned i = 0; i < *n; i++) p[i] = i == 0 ? (process){getppid(), 69 * GIB} : (process){5000000 + i, -1};
  d->samples++;
  return SUCCESS;
}
#endif
