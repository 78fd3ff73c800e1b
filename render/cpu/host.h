/* render/cpu/host.h: what this machine's CPU is, and how much of it the process may use. */
#pragma once
#include "kernels/isa.h"
#include "render/engine.h"

#define CGROUP_MEMBERSHIP "/proc/self/cgroup"
#define CGROUP_ROOT "/sys/fs/cgroup"

/* Cores that this process may use, by its affinity and its cgroup's quota. */
unsigned cpu_cores(void);

/* The tightest quota, in cores, on the groups that the file `membership` lists or on any above
 * them, in the cgroup v1 or v2 tree mounted at `root`. INFINITY if there is none. */
double cgroup_cores(const char *membership, const char *root);

/* The same for memory, in bytes. */
double cgroup_memory(const char *membership, const char *root);

/* The widest instruction set that the CPU has and FRACTILE_ISA allows. */
MUST_USE enum status cpu_isa(enum isa *out, struct error *err);

/* Fills in the name, the vendor and the memory. */
void cpu_describe(struct engine *engine);

#define PCI_DEVICES "/sys/bus/pci/devices"

/* A hash of the processor, its number of cores and the cards in that folder. No flag, driver or
 * quota changes it. */
uint64_t hardware_fingerprint(const char *pci_devices);
