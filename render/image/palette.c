#include "render/image/palette.h"

#include <pthread.h>
#include <string.h>

#include "render/image/gamma.h"
#include "render/image/stops.h"
#include "render/util.h"

static const struct {
    const char *name, *stops;
} named[] = {
    {"classic", "000764,206bcb,86c5f0,edffff,ffd35c,f28500,6b2408,060212"},
    {"fire", "120207,5e0a12,b9230e,f26b0c,ffc43a,fff6d0,e08a2c,6d1c1c"},
    {"ocean", "02102b,063a6b,0b7a9e,2fc0c0,d6fbef,6fb6d9,24549c,0b1d52"},
    {"forest", "07170f,14452a,3b8137,a3c64e,f6f0b8,c29544,6c4322,23200f"},
    {"sunset", "150b38,4b1873,a02b7d,ea5560,ffa45c,ffecb0,b06f9c,3d2f7a"},
    {"ice", "0a1226,27477d,6f9fd3,cde8fa,ffffff,b3b8e8,5d5aa6,211e4d"},
    {"rainbow", "e8384a,f58f29,f7df3e,4fc65a,22bfc9,2f6fe0,7a43d1,d23fb0"},
    {"grey", "101010,f8f8f8"},
    /* Twelve stops each, at equal steps of lightness in Oklab, up and down again. */
    {"copper",
     "141a28,0a3b63,026287,048ca6,13b8c2,84dcd2,e0f8ef,e7c488,d5924b,b9632c,903c28,5e2325"},
    {"aurora",
     "161326,0f306d,025d80,108994,05b89c,91da9c,ebf3d7,ffa8c5,de74ba,a94eaf,6e3596,372468"},
    {"dusk", "171a28,253465,31559a,407bc5,5ea4e5,91ccf8,daeffc,f3b492,de8172,b95569,873761,50254d"},
    {"gold", "21110c,552502,7f4502,a86b0c,c7973f,dec686,f6f3dd,a6cbfe,799feb,5d74c7,464d97,302c5f"},
};

const char *palette_name(size_t index)
{
    return index < COUNT_OF(named) ? named[index].name : NULL;
}

static enum status fail_unknown(const char *text, struct error *err)
{
    char names[16 * COUNT_OF(named)];
    char *end = names;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        end = stpcpy(stpcpy(end, named[i].name), ", ");
    return fail(err, STATUS_INVALID, "palette",
                "palette must be one of %sor 2 to %d colours such as 000764,206bcb,edffff, "
                "not \"%.40s\"",
                names, PALETTE_MAX_STOPS, text);
}

static void set_entry(struct palette *palette, size_t index, const double rgba[4], bool fine)
{
    double rounded[4];
    palette->colours[index] = 0;
    for (int part = 0; part < 4; part++) {
        uint32_t byte = (uint32_t)(rgba[part] + 0.5);
        palette->colours[index] |= byte << 8 * part;
        rounded[part] = byte;
    }
    palette->lights[index] = gamma_light(fine ? rgba : rounded, fine);
}

static enum status fill_from_stops(struct palette *palette, const char *text, bool fine,
                                   struct error *err)
{
    struct stops stops;
    double curve[PALETTE_SIZE][3];
    enum status status = stops_parse(text, &stops, err);
    if (status != STATUS_OK)
        return status == STATUS_NOT_FOUND ? fail_unknown(text, err) : status;
    stops_curve(&stops, curve);
    for (size_t i = 0; i < PALETTE_SIZE; i++)
        set_entry(palette, i, (double[]){curve[i][0], curve[i][1], curve[i][2], 255}, fine);
    return STATUS_OK;
}

/* Filling one takes longer than the rest of a tile's plan. */
static struct palette named_palettes[COUNT_OF(named)];

static void fill_named(void)
{
    struct error never;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        fill_from_stops(&named_palettes[i], named[i].stops, false, &never);
}

enum status palette_fill(struct palette *palette, const char *text, bool fine, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *name = strcasecmp(text, "gray") == 0 ? "grey" : text;
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (strcasecmp(name, named[i].name) != 0)
            continue;
        if (fine)
            return fill_from_stops(palette, named[i].stops, fine, err);
        pthread_once(&once, fill_named);
        *palette = named_palettes[i];
        return STATUS_OK;
    }
    return fill_from_stops(palette, text, fine, err);
}

enum status palette_set_interior(struct palette *palette, const char *text, bool fine,
                                 struct error *err)
{
    uint8_t rgba[4];
    if (!colour_parse(text, strlen(text), rgba))
        return fail(
            err, STATUS_INVALID, "interior",
            "interior must be a colour such as 000000, or 00000000 with alpha, not \"%.40s\"",
            text);
    if (rgba[3] == 0) /* nothing is left of a colour that is wholly transparent */
        memset(rgba, 0, sizeof rgba);
    set_entry(palette, PALETTE_INTERIOR, (double[]){rgba[0], rgba[1], rgba[2], rgba[3]}, fine);
    return STATUS_OK;
}
