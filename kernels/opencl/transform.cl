/* kernels/opencl/transform.cl: a 4x4 matrix, given row by row, times each of `count` vectors. */

__kernel void transform(const float16 m, const uint count, __global const float4 *restrict input,
                        __global float4 *restrict output)
{
    uint i = get_global_id(0);
    if (i >= count)
        return;
    float4 v = input[i];
    output[i] = fma(m.s37bf, v.wwww, fma(m.s26ae, v.zzzz, fma(m.s159d, v.yyyy, m.s048c * v.xxxx)));
}
