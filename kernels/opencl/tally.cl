/* kernels/opencl/tally.cl: sums a rectangle's counts where they are. */

/* OpenCL 1.2 promises atomics only on 32 bits, so the carry is made by hand. */
INLINE void add_to_sum(__global struct tally *total, ulong value)
{
    uint low = (uint)value;
    uint before = atomic_add(&total->sum_low, low);
    atomic_add(&total->sum_high, (uint)(value >> 32) + (before + low < before));
}

__kernel __attribute__((reqd_work_group_size(TALLY_GROUP, 1, 1))) void
tally(const uint samples, const uint limit, __global const uint *restrict count,
      __global struct tally *total)
{
    __local ulong sums[TALLY_GROUP];
    __local uint lives[TALLY_GROUP];

    uint item = get_local_id(0);
    uint first = get_group_id(0) * (TALLY_GROUP * TALLY_PER_ITEM);
    uint end = min(samples, first + TALLY_GROUP * TALLY_PER_ITEM);
    ulong sum = 0;
    uint live = 0;
    for (uint index = first + item; index < end; index += TALLY_GROUP) {
        uint value = count[index];
        live += value == COUNT_UNFINISHED;
        sum += value == COUNT_UNFINISHED ? 0 : value ? value : limit;
    }
    sums[item] = sum;
    lives[item] = live;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item == 0) {
        for (uint other = 1; other < TALLY_GROUP; other++) {
            sum += sums[other];
            live += lives[other];
        }
        atomic_add(&total->live, live);
        add_to_sum(total, sum);
    }
}
