/* PMTiles, version 3. The spool's file becomes the archive: the header and the root directory fill
 * its head, and the leaf directories and the metadata follow its tiles. */
#include <string.h>

#include <zlib.h>

#include "render/files.h"
#include "render/util.h"
#include "server/pyramids/archives.h"
#include "server/request/values.h"
#include "server/runs/storage.h"

enum {
    HEADER_BYTES = 127,
    LEAST_LEAF_ENTRIES = 4096,
    MOST_LEAVES = 1024, /* whose entries, of 11 bytes at most, always fit in the root */
    MOST_ENTRY_BYTES = 25,
    GZIP_BYTES = 300 << 10, /* zlib's state */
    COMPRESSION_NONE = 1,
    COMPRESSION_GZIP = 2,
    MAX_LONGITUDE_E7 = 1800000000,
    MAX_LATITUDE_E7 = 850511287,
};

/* A run of equal tiles or, with a run of 0, a leaf directory. */
struct entry {
    uint64_t offset;
    uint32_t id, size, run;
};

struct writer {
    const struct tileset *tiles;
    struct entry *entries; /* of the leaf that is being filled */
    size_t count, room;
    struct entry leaves[MOST_LEAVES];
    size_t leaf_count;
    uint64_t total_entries, leaf_bytes;
    const char *metadata;
    uint8_t *plain, *packed; /* a directory or the metadata, before and after gzip */
    size_t packed_size, packed_room;
};

static size_t leaf_entries(uint32_t tiles)
{
    return MAX(LEAST_LEAF_ENTRIES, howmany(tiles, MOST_LEAVES));
}

size_t pmtiles_memory(uint32_t tiles)
{
    return sizeof(struct writer) + GZIP_BYTES +
           leaf_entries(tiles) * (sizeof(struct entry) + 2 * (size_t)MOST_ENTRY_BYTES);
}

static enum status pack(struct writer *writer, const void *data, size_t size, struct error *err)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)data,
                       .avail_in = size,
                       .next_out = writer->packed,
                       .avail_out = writer->packed_room};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return fail_memory(err);
    bool done = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    writer->packed_size = stream.total_out;
    deflateEnd(&stream);
    return done ? STATUS_OK : fail_memory(err);
}

static uint8_t *put_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

static enum status pack_directory(struct writer *writer, const struct entry *entries, size_t count,
                                  struct error *err)
{
    uint8_t *end = put_varint(writer->plain, count);
    for (size_t i = 0; i < count; i++)
        end = put_varint(end, entries[i].id - (i ? entries[i - 1].id : 0));
    for (size_t i = 0; i < count; i++)
        end = put_varint(end, entries[i].run);
    for (size_t i = 0; i < count; i++)
        end = put_varint(end, entries[i].size);
    for (size_t i = 0; i < count; i++) {
        bool follows = i && entries[i].offset == entries[i - 1].offset + entries[i - 1].size;
        end = put_varint(end, follows ? 0 : entries[i].offset + 1);
    }
    return pack(writer, writer->plain, end - writer->plain, err);
}

static uint64_t leaves_start(const struct writer *writer)
{
    return SPOOL_HEAD_BYTES + writer->tiles->spool.bytes;
}

static enum status append_packed(const struct writer *writer, struct error *err)
{
    return write_at(writer->tiles->spool.data, writer->packed, writer->packed_size,
                    leaves_start(writer) + writer->leaf_bytes)
               ? STATUS_OK
               : fail_to_store(err);
}

static enum status end_leaf(struct writer *writer, struct error *err)
{
    TRY(pack_directory(writer, writer->entries, writer->count, err));
    TRY(append_packed(writer, err));
    writer->leaves[writer->leaf_count++] =
        (struct entry){writer->leaf_bytes, writer->entries[0].id, writer->packed_size, 0};
    writer->leaf_bytes += writer->packed_size;
    writer->count = 0;
    return STATUS_OK;
}

static enum status add_tile(struct writer *writer, uint32_t number, struct error *err)
{
    struct spooled_tile tile;
    TRY(spool_tile(&writer->tiles->spool, number, &tile, err));
    if (writer->count && writer->entries[writer->count - 1].offset == tile.offset) {
        writer->entries[writer->count - 1].run++;
        return STATUS_OK;
    }
    if (writer->count == writer->room)
        TRY(end_leaf(writer, err));
    writer->entries[writer->count++] =
        (struct entry){tile.offset, writer->tiles->first_id + number, tile.size, 1};
    writer->total_entries++;
    return STATUS_OK;
}

/* A small pyramid needs no leaves. */
static enum status pack_root(struct writer *writer, struct error *err)
{
    if (writer->leaf_count == 0) {
        TRY(pack_directory(writer, writer->entries, writer->count, err));
        if (HEADER_BYTES + writer->packed_size < SPOOL_HEAD_BYTES)
            return STATUS_OK;
    }
    TRY(end_leaf(writer, err));
    return pack_directory(writer, writer->leaves, writer->leaf_count, err);
}

static uint8_t tile_type(const struct encoder *encoder)
{
    return encoder == &png_encoder ? 2 : encoder == &jpeg_encoder ? 3 : 4;
}

static void put_header(uint8_t *to, const struct writer *writer, size_t root_size,
                       size_t metadata_size)
{
    const struct tileset *tiles = writer->tiles;
    /* clang-format off */
    const struct {
        unsigned bytes;
        uint64_t value;
    } fields[] = {
        {1, 3}, /* the version */
        {8, HEADER_BYTES}, {8, root_size},
        {8, leaves_start(writer) + writer->leaf_bytes}, {8, metadata_size},
        {8, leaves_start(writer)}, {8, writer->leaf_bytes},
        {8, SPOOL_HEAD_BYTES}, {8, tiles->spool.bytes},
        {8, tiles->count}, {8, writer->total_entries}, {8, tiles->spool.originals},
        {1, true}, /* the tiles lie in the order of their ids */
        {1, COMPRESSION_GZIP}, {1, COMPRESSION_NONE}, {1, tile_type(tiles->encoder)},
        {1, tiles->zooms.min}, {1, tiles->zooms.max},
        {4, -MAX_LONGITUDE_E7}, {4, -MAX_LATITUDE_E7}, {4, MAX_LONGITUDE_E7}, {4, MAX_LATITUDE_E7},
        {1, tiles->zooms.min}, {4, 0}, {4, 0}, /* the first view */
    };
    /* clang-format on */
    to = mempcpy(to, "PMTiles", strlen("PMTiles"));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        for (unsigned byte = 0; byte < fields[i].bytes; byte++)
            *to++ = (uint8_t)(fields[i].value >> 8 * byte);
}

static enum status complete(struct work *work, struct writer *writer, struct error *err)
{
    for (uint32_t number = 0; number < writer->tiles->count; number++) {
        TRY(work_check(work, err));
        TRY(add_tile(writer, number, err));
    }
    uint8_t head[SPOOL_HEAD_BYTES] = {0};
    TRY(pack_root(writer, err));
    size_t root_size = writer->packed_size;
    memcpy(head + HEADER_BYTES, writer->packed, root_size);

    TRY(pack(writer, writer->metadata, strlen(writer->metadata), err));
    TRY(append_packed(writer, err));
    put_header(head, writer, root_size, writer->packed_size);
    return write_at(writer->tiles->spool.data, head, sizeof head, 0) ? STATUS_OK
                                                                     : fail_to_store(err);
}

enum status write_pmtiles(struct work *work, struct tileset *tiles, struct error *err)
{
    enum { GZIP_FRAME_BYTES = 18 };
    size_t room = leaf_entries(tiles->count), plain_room = (room + 1) * MOST_ENTRY_BYTES;
    char *metadata = json_to_text(json_incref(tiles->metadata));
    size_t packed_room = compressBound(MAX(plain_room, strlen(metadata ?: ""))) + GZIP_FRAME_BYTES;
    struct entry *entries = malloc(room * sizeof *entries);
    uint8_t *bytes = malloc(plain_room + packed_room);
    enum status status =
        metadata && entries && bytes
            ? complete(work,
                       &(struct writer){tiles, entries, .room = room, .metadata = metadata,
                                        .plain = bytes, .packed = bytes + plain_room,
                                        .packed_room = packed_room},
                       err)
            : fail_memory(err);
    free(metadata);
    free(entries);
    free(bytes);
    TRY(status);
    work_begin_output(work, "application/vnd.pmtiles", false);
    return work_write_file(work, tiles->spool.path, err);
}
