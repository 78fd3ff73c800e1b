/* kernels/opencl/tally.cl: follows each launch of a method. It sums the counts of the samples that
 * have ended, and compacts the others into a list for the next launch. */

/* OpenCL 1.2 promises atomics only on 32 bits, so the carry is made by hand. */
INLINE void add_to_sum(__global struct tally *total, ulong value)
{
    uint low = (uint)value;
    uint before = atomic_add(&total->sum_low, low);
    uint high = (uint)(value >> 32) + (before + low < before);
    if (atomic_add(&total->sum_high, high) + high < high)
        atomic_or(&total->overflowed, 1);
}

BATCH_KERNEL tally(const struct round round, __global uint *restrict inputs,
                   __global const uint *restrict results, __global uint *restrict live)
{
    __local ulong sums[GROUP_ITEMS];
    __local uint places[GROUP_ITEMS], group_place;

    __global struct rectangle *own = AT(struct rectangle, inputs, 0) + get_group_id(0);
    __global const uint *counts = AT(const uint, results, own->results);
    uint item = get_local_id(0), first = ITEM_NUMBER * TALLY_PER_ITEM, limit = own->limit;
    uint end = TAKES_PART(round) ? min(own->width * own->height, first + TALLY_PER_ITEM) : 0;
    ulong sum = 0;
    uint unfinished = 0; /* a bit for each sample */
    for (uint index = first; index < end; index++) {
        uint count = counts[index];
        unfinished |= (uint)(count == COUNT_UNFINISHED) << (index - first);
        sum += count == COUNT_UNFINISHED ? 0 : count ? count : limit;
    }
    if (own->channels & CHANNELS_LAPS) {
        __global const float *laps = (__global const float *)counts + own->width * own->height;
        for (uint index = first; index < end; index++)
            if (counts[index] != COUNT_UNFINISHED)
                sum += (ulong)(counts[index] ? (uint)laps[index] : own->limit_laps) << LAP_BITS;
    }
    sums[item] = sum;
    places[item] = popcount(unfinished);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* A group's samples stay in order, since neighbours tend to end together. */
    if (item == 0 && first < end) {
        uint group_live = 0;
        ulong group_sum = 0;
        for (uint other = 0; other < GROUP_ITEMS; other++) {
            uint other_live = places[other];
            places[other] = group_live;
            group_live += other_live;
            group_sum += sums[other];
        }
        group_place = atomic_add(&own->tallies[round.number & 1].live, group_live);
        add_to_sum(&own->tallies[round.number & 1], group_sum);
        /* The launch has used the last round's tally, and the next round adds to it. */
        if (first == 0)
            own->tallies[~round.number & 1] = (struct tally){0, 0, 0, 0};
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint listed = 0; unfinished; unfinished &= unfinished - 1)
        AT(uint, live, own->live)
    [group_place + places[item] + listed++] = first + 31 - clz(unfinished & -unfinished);
}
