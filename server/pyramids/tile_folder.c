/* A folder of z/x/y files, with a page that needs nothing from outside it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/embedded.h"
#include "render/files.h"
#include "render/util.h"
#include "server/pyramids/archives.h"

extern const struct embedded_file viewer_libraries[], pyramid_files[];

enum { NAME_SIZE = 48 };

struct folder {
    const char *path;
    int fd;
};

static enum status fail_to_write(const struct folder *folder, const char *name, struct error *err)
{
    return fail(err, STATUS_FAILED, NULL, "cannot write %s/%s: %s", folder->path, name,
                strerror(errno));
}

/* An older file may have other links, so it is replaced and not overwritten. */
static enum status put_file(const struct folder *folder, const char *name, const void *data,
                            size_t size, struct error *err)
{
    unlinkat(folder->fd, name, 0);
    int fd = openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0)
        return fail_to_write(folder, name, err);
    bool written = write_all(fd, data, size);
    return close(fd) == 0 && written ? STATUS_OK : fail_to_write(folder, name, err);
}

static enum status make_columns(const struct folder *folder, uint32_t z, struct error *err)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%u", z);
    mkdirat(folder->fd, name, ACCESSPERMS); /* its columns report a failure */
    for (uint32_t x = 0; x < 1U << z; x++) {
        snprintf(name, sizeof name, "%u/%u", z, x);
        if (mkdirat(folder->fd, name, ACCESSPERMS) && errno != EEXIST)
            return fail_to_write(folder, name, err);
    }
    return STATUS_OK;
}

static void name_tile(const struct tileset *tiles, uint32_t number, char name[NAME_SIZE])
{
    struct tile_place at = tile_place(tiles->first_id + number);
    snprintf(name, NAME_SIZE, "%u/%u/%u.%s", at.z, at.x, at.y, tiles->encoder->ending);
}

/* Equal tiles are hard links, as far as the file system allows. */
static enum status put_tile(const struct folder *folder, struct tileset *tiles, uint32_t number,
                            struct error *err)
{
    char name[NAME_SIZE], original[NAME_SIZE];
    struct spooled_tile tile;
    TRY(spool_tile(&tiles->spool, number, &tile, err));
    name_tile(tiles, number, name);
    if (tile.original != number) {
        name_tile(tiles, tile.original, original);
        unlinkat(folder->fd, name, 0);
        if (linkat(folder->fd, original, folder->fd, name, 0) == 0)
            return STATUS_OK;
    }
    const void *data;
    TRY(spool_read(&tiles->spool, &tile, &data, err));
    return put_file(folder, name, data, tile.size, err);
}

static enum status put_page_files(const struct folder *folder, const struct tileset *tiles,
                                  struct error *err)
{
    static const char *const copies[][2] = {{"leaflet/dist/leaflet.js", "leaflet.js"},
                                            {"leaflet/dist/leaflet.css", "leaflet.css"},
                                            {"leaflet/LICENSE", "leaflet-license.txt"}};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        const struct embedded_file *file = embedded_find(viewer_libraries, copies[i][0]);
        TRY(put_file(folder, copies[i][1], file->data, file->end - file->data, err));
    }
    char *text = json_dumps(tiles->metadata, JSON_INDENT(2));
    enum status status =
        text ? put_file(folder, "metadata.json", text, strlen(text), err) : fail_memory(err);
    free(text);
    return status;
}

static enum status fill(struct work *work, const struct folder *folder, struct tileset *tiles,
                        struct error *err)
{
    for (uint32_t z = tiles->zooms.min; z <= tiles->zooms.max; z++)
        TRY(make_columns(folder, z, err));
    for (uint32_t number = 0; number < tiles->count; number++) {
        TRY(work_check(work, err));
        TRY(put_tile(folder, tiles, number, err));
    }
    return put_page_files(folder, tiles, err);
}

/* A page that is opened from the disk cannot fetch metadata.json, so it holds what it needs. */
static enum status write_page(struct work *work, const struct tileset *tiles, struct error *err)
{
    static const char mark[] = "<div id=\"map\"";
    const char *page = pyramid_files[0].data, *rest = strstr(page, mark) + strlen(mark);
    char *text;
    if (asprintf(&text, "%.*s data-minzoom=\"%u\" data-maxzoom=\"%u\" data-format=\"%s\"%s",
                 (int)(rest - page), page, tiles->zooms.min, tiles->zooms.max,
                 tiles->encoder->ending, rest) < 0)
        text = NULL;
    work_begin_output(work, "text/html; charset=utf-8", false);
    return work_write_text(work, text, err);
}

enum status write_tile_folder(struct work *work, struct tileset *tiles, const char *path,
                              struct error *err)
{
    struct folder folder = {path, open(path, O_DIRECTORY | O_CLOEXEC)};
    if (folder.fd < 0)
        return fail_to_write(&folder, "", err);
    enum status status = fill(work, &folder, tiles, err);
    close(folder.fd);
    TRY(status);
    return write_page(work, tiles, err);
}
