/* kernels/opencl/division.h: correctly rounded f32 division and roots, for a device that does not
 * offer them. Each works on mantissas, where nothing overflows or underflows. A step of Newton's
 * method takes an estimate to within one place of the answer, where fma gives exact remainders. */
#if REAL_BITS == 32 && defined(FMA_DIVISION)

INLINE float places_from(float positive, int places)
{
    return as_float(as_int(positive) + places);
}

INLINE bool is_ordinary(float x)
{
    return x != 0 && isfinite(x);
}

/* quotient 2^exponent. A denormal result is rounded a second time, and what seems a tie then is
 * settled by the remainder. */
INLINE float scale_quotient(float quotient, float remainder, int exponent)
{
    float scaled = ldexp(quotient, exponent);
    if (scaled > FLT_MIN)
        return scaled;
    float moved = ldexp(scaled, -exponent) - quotient;
    bool wrong_way = fabs(moved) == ldexp(1.0F, -150 - exponent) && moved * remainder < 0;
    return wrong_way ? places_from(scaled, moved < 0 ? 1 : -1) : scaled;
}

INLINE float fma_divide(float a, float b)
{
    int a_exponent, b_exponent;
    float top = frexp(a, &a_exponent), bottom = frexp(b, &b_exponent);
    if (!is_ordinary(top) || !is_ordinary(bottom))
        return top * (bottom == 0 ? copysign(INFINITY, b) : isinf(b) ? copysign(0.0F, b) : bottom);
    float sign = top * bottom;
    top = fabs(top);
    bottom = fabs(bottom);

    float inverse = reciprocal(bottom), near = top * inverse;
    near = fma(fma(-near, bottom, top), inverse, near);
    float remainder = fma(-near, bottom, top);
    float other = places_from(near, remainder > 0 ? 1 : -1);
    float other_remainder = fma(-other, bottom, top);
    bool nearer = fabs(other_remainder) < fabs(remainder);
    return copysign(scale_quotient(nearer ? other : near, nearer ? other_remainder : remainder,
                                   a_exponent - b_exponent),
                    sign);
}

/* Tuckerman's test: a root is the nearest if the square lies above its product with the number
 * below it, and not above that with the number above. */
INLINE float fma_root(float x)
{
    int exponent;
    float square = frexp(x, &exponent);
    if (x < 0 || !is_ordinary(square))
        return x < 0 ? NAN : x;
    square *= exponent & 1 ? 2 : 1;

    float inverse = inverse_root(square), near = square * inverse;
    near = fma(fma(-near, near, square), inverse * 0.5F, near);
    float below = places_from(near, -1), above = places_from(near, 1);
    near = fma(near, above, -square) < 0 ? above : fma(near, below, -square) >= 0 ? below : near;
    return ldexp(near, exponent >> 1);
}

#undef r_divide
#undef r_sqrt
#define r_divide fma_divide
#define r_sqrt fma_root

#endif
