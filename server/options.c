#include "server/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "render/cpu/host.h"
#include "render/util.h"
#include "render/view.h"
#include "server/flags.h"
#include "server/request/values.h"

enum option_type {
    OPTION_TEXT,
    OPTION_SWITCH,
    OPTION_U32,
    OPTION_U64,
    OPTION_TIME,
    OPTION_PRECISION
};

struct option {
    const char *name, *placeholder;
    enum option_type type;
    size_t offset;
    const char *default_value; /* or NULL */
    const char *help;
    uint64_t min, max;
};

#define AT(member) offsetof(struct options, member)
#define ANY (1ULL << 53)

/* clang-format off */
static const struct option table[] = {
    {"bind", "ADDRESS", OPTION_TEXT, AT(bind), "127.0.0.1", .help = "where to listen"},
    {"port", "N", OPTION_U32, AT(port), "8080", .max = 65535, .help = "0 picks a free port"},
    {"data_dir", "DIR", OPTION_TEXT, AT(data_dir), NULL,
     .help = "for history and jobs ($XDG_STATE_HOME/fractile)"},
    {"host_name", "NAME", OPTION_TEXT, AT(host_name), NULL,
     .help = "the name in records (the machine's)"},
    {"history_mb", "N", OPTION_U32, AT(history_mb), "1024", .min = 1, .max = UINT32_MAX,
     .help = "size of the history"},
    {"no_history", "", OPTION_SWITCH, AT(no_history), NULL, .help = "store nothing"},
    {"results_mb", "N", OPTION_U32, AT(results_mb), "10240", .min = 1, .max = UINT32_MAX,
     .help = "size of the results that jobs keep"},
    {"results_hours", "X", OPTION_TIME, AT(results_hours), "168",
     .help = "how long a result is kept; 0 is for ever"},
    {"threads", "N", OPTION_U32, AT(threads), NULL, .max = MAX_THREADS,
     .help = "size of the CPU pool (every usable core)"},
    {"no_opencl", "", OPTION_SWITCH, AT(no_opencl), NULL, .help = "leave OpenCL drivers unloaded"},
    {"require_gpu", "", OPTION_SWITCH, AT(require_gpu), NULL,
     .help = "refuse to start without a real GPU"},
    {"default_precision", "NAME", OPTION_PRECISION, AT(limits.default_precision), "auto",
     .help = "what precision=auto prefers, such as deep32"},
    {"cache_mb", "N", OPTION_U64, AT(cache_mb), NULL, .max = UINT32_MAX,
     .help = "the tile cache, or 0 (256, less in a small cgroup)"},
    {"token_file", "FILE", OPTION_TEXT, AT(token_file), NULL,
     .help = "all but the probes need this bearer token"},
    {"public_tiles", "", OPTION_SWITCH, AT(public_tiles), NULL,
     .help = "leave the map open, under the public limits"},
    {"layers", "FILE", OPTION_TEXT, AT(layers), NULL,
     .help = "named maps, in JSON; SIGHUP reads it again"},
    {"public_layers", "", OPTION_SWITCH, AT(public_layers), NULL,
     .help = "leave those open, and nothing else"},
    {"public_cpu_seconds", "X", OPTION_TIME, AT(public_cpu_seconds), NULL,
     .help = "for each address without the token, in a minute"},
    {"trusted_proxies", "CIDR,...", OPTION_TEXT, AT(trusted_proxies), NULL,
     .help = "peers whose Forwarded and X-Forwarded-* count"},
    {"public_url", "URL", OPTION_TEXT, AT(public_url), NULL,
     .help = "scheme, host and prefix of links, as in TileJSON"},
    {"cors_origins", "LIST", OPTION_TEXT, AT(cors_origins), NULL,
     .help = "origins, * or none (any, for pictures only)"},
    {"max_pixels", "N", OPTION_U64, AT(limits.pixels), "4294967296", .max = ANY,
     .help = "pixels in a picture or its crop"},
    {"max_samples", "N", OPTION_U64, AT(limits.samples), "68719476736", .max = ANY,
     .help = "samples in a picture or its crop"},
    {"max_iterations", "N", OPTION_U64, AT(limits.iterations), "1e15", .max = ANY,
     .help = "the highest iteration limit"},
    {"max_digits", "N", OPTION_U64, AT(limits.digits), "200000", .max = ANY,
     .help = "digits in one number, and of depth"},
    {"max_seconds", "X", OPTION_TIME, AT(limits.seconds), "600", .help = "time for one render"},
    {"max_job_seconds", "X", OPTION_TIME, AT(max_job_seconds), "86400", .help = "time for one job"},
    {"public_max_samples", "N", OPTION_U64, AT(public_limits.samples), "1048576", .max = ANY,
     .help = "as above, for a tile without the token"},
    {"public_max_iterations", "N", OPTION_U64, AT(public_limits.iterations), "1000000", .max = ANY,
     .help = "likewise"},
    {"public_max_digits", "N", OPTION_U64, AT(public_limits.digits), "2000", .max = ANY,
     .help = "likewise"},
    {"public_max_seconds", "X", OPTION_TIME, AT(public_limits.seconds), "20", .help = "likewise"},
    {"max_body_kb", "N", OPTION_U32, AT(max_body_kb), "1024", .min = 1, .max = 1 << 20,
     .help = "a JSON body"},
    {"max_file_mb", "N", OPTION_U32, AT(max_file_mb), "64", .min = 1, .max = 1 << 10,
     .help = "a location file"},
    {"max_url_kb", "N", OPTION_U32, AT(max_url_kb), "100", .min = 1, .max = 1 << 10,
     .help = "a path with its query"},
    {"max_connections", "N", OPTION_U32, AT(max_connections), "4096", .min = 1, .max = 1 << 20,
     .help = "open connections"},
    {"max_queue", "N", OPTION_U32, AT(max_queue), "1024", .min = 1, .max = 1 << 20,
     .help = "renders waiting or running"},
    {"max_memory_mb", "N", OPTION_U32, AT(max_memory_mb), NULL, .min = 1, .max = UINT32_MAX,
     .help = "all work in flight (by the cgroup's limit, or 2048)"},
    {"idle_seconds", "X", OPTION_TIME, AT(idle_seconds), "75",
     .help = "wait for a silent or dripping client"},
    {"grace_seconds", "X", OPTION_TIME, AT(grace_seconds), "25",
     .help = "time to finish accepted work after SIGTERM"},
    {"quiet", "", OPTION_SWITCH, AT(quiet), NULL, .help = "log no requests"},
};
/* clang-format on */

enum { OPTION_COUNT = COUNT_OF(table) };

/* `source` is what to call the option in a message. */
static enum status store(struct options *options, const struct option *option, const char *source,
                         const char *text, struct error *err)
{
    void *value = (char *)options + option->offset;
    uint64_t number;
    switch (option->type) {
    case OPTION_TEXT:
        *(const char **)value = text;
        return *text ? STATUS_OK : fail(err, STATUS_INVALID, source, "%s is empty", source);
    case OPTION_SWITCH:
        return parse_bool(text, source, value, err);
    case OPTION_U32:
        TRY(parse_integer(text, source, option->min, option->max, &number, err));
        *(uint32_t *)value = (uint32_t)number;
        return STATUS_OK;
    case OPTION_U64:
        return parse_integer(text, source, option->min, option->max, value, err);
    case OPTION_PRECISION:
        return parse_choice(text, source, precision_names, value, err);
    default:
        return parse_real(text, source, 0, 1e6, value, err);
    }
}

static enum status store_unflagged(struct options *options, const struct option *option,
                                   struct error *err)
{
    char variable[64];
    snprintf(variable, sizeof variable, "FRACTILE_%s", option->name);
    for (char *c = variable; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    const char *text = getenv(variable);
    if (!text || !*text)
        text = option->default_value;
    return text ? store(options, option, variable, text, err) : STATUS_OK;
}

/* 0 is no limit. */
#define TIGHTER(a, b) ((a) == 0 ? (b) : (b) == 0 ? (a) : MIN(a, b))

/* An origin that is written any other way would match no page, and say nothing of it. */
static enum status check_origins(const char *list, struct error *err)
{
    for (size_t span; list && *(list += strspn(list, ", ")); list += span) {
        span = strcspn(list, ", ");
        char item[256];
        int end = 0;
        snprintf(item, sizeof item, "%.*s", (int)span, list);
        (void)sscanf(item, "%*[^:/*]://%*[^/*]%n", &end);
        bool origin = end && (!item[end] || strcmp(item + end, "/") == 0);
        if (!origin && !names_hold((const char *[]){"*", "none", "null", NULL}, item))
            return fail(err, STATUS_INVALID, "cors_origins",
                        "cors_origins must be *, none, or origins such as https://example.org, "
                        "not \"%.80s\"",
                        item);
    }
    return STATUS_OK;
}

static enum status check_public(const struct options *options, struct error *err)
{
    if (options->public_tiles && !options->token_file)
        return fail(err, STATUS_INVALID, "public_tiles",
                    "--public-tiles needs --token-file: without a token everything is open");
    if (options->public_layers && !options->token_file)
        return fail(err, STATUS_INVALID, "public_layers",
                    "--public-layers needs --token-file: without a token everything is open");
    if (options->public_layers && !options->layers)
        return fail(err, STATUS_INVALID, "public_layers", "--public-layers needs --layers");
    if (options->public_cpu_seconds > 0 && !options->public_tiles && !options->public_layers)
        return fail(err, STATUS_INVALID, "public_cpu_seconds",
                    "--public-cpu-seconds needs --public-layers or --public-tiles, since it limits "
                    "those who come without the token");
    return STATUS_OK;
}

static enum status reconcile(struct options *options, struct error *err)
{
    const char *url = options->public_url;
    if (url && ((strncmp(url, "http://", 7) && strncmp(url, "https://", 8)) ||
                strpbrk(url, " ?#") || strlen(url) >= MAX_BASE_URL_SIZE))
        return fail(err, STATUS_INVALID, "public_url",
                    "public_url must be such as https://example.org/fractile");
    TRY(check_origins(options->cors_origins, err));
    TRY(check_public(options, err));
    TRY(networks_parse(options->trusted_proxies ?: "", "trusted_proxies", &options->proxies, err));
    if (options->idle_seconds == 0)
        return fail(err, STATUS_INVALID, "idle_seconds", "idle_seconds must be more than 0");

    struct limits *public = &options->public_limits;
    public->default_precision = options->limits.default_precision;
    public->pixels = options->limits.pixels;
    public->samples = TIGHTER(public->samples, options->limits.samples);
    public->iterations = TIGHTER(public->iterations, options->limits.iterations);
    public->digits = TIGHTER(public->digits, options->limits.digits);
    public->seconds = TIGHTER(public->seconds, options->limits.seconds);
    return STATUS_OK;
}

void options_share_memory(struct options *options, double limit_bytes)
{
    enum { CACHE_MB = 256, WORK_MB = 2048, LEAST_WORK_MB = 16, PROGRAM_MB = 100 };
    double room_mb = fmax(limit_bytes / (1 << 20) - PROGRAM_MB, 0);
    if (options->cache_mb == CACHE_MB_UNSET)
        options->cache_mb = (uint32_t)fmin(CACHE_MB, room_mb / 3);
    double work_mb = isinf(room_mb) ? WORK_MB : fmax(room_mb - options->cache_mb, LEAST_WORK_MB);
    if (options->max_memory_mb == 0)
        options->max_memory_mb = (uint32_t)fmin(work_mb, UINT32_MAX);
}

enum status options_parse(struct options *options, int argc, char **argv, struct error *err)
{
    struct flag flags[OPTION_COUNT + 1] = {0};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        flags[i] = (struct flag){table[i].name, .is_switch = table[i].type == OPTION_SWITCH};
    TRY(flags_parse(argc, argv, flags, NULL, err));
    struct options parsed = {.cache_mb = CACHE_MB_UNSET};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        TRY(flags[i].value ? store(&parsed, &table[i], table[i].name, flags[i].value, err)
                           : store_unflagged(&parsed, &table[i], err));
    TRY(reconcile(&parsed, err));
    options_share_memory(&parsed, cgroup_memory(CGROUP_MEMBERSHIP, CGROUP_ROOT));
    *options = parsed;
    return STATUS_OK;
}

enum status options_resolve(const struct options *options, struct addrinfo **out, struct error *err)
{
    const char *bare = options->bind + (*options->bind == '['); /* as in [::1] */
    char host[NI_MAXHOST], port[16];
    snprintf(host, sizeof host, "%.*s", (int)strcspn(bare, "]"), bare);
    snprintf(port, sizeof port, "%u", options->port);
    int code = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, out);
    if (code)
        return fail(err, STATUS_INVALID, "bind", "cannot bind to \"%s\": %s", options->bind,
                    gai_strerror(code));
    return STATUS_OK;
}

enum status options_read_token(const struct options *options, char **out, struct error *err)
{
    const char *path = options->token_file;
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(err, STATUS_INVALID, "token_file", "cannot read %s: %s", path, strerror(errno));
    char text[MAX_TOKEN_SIZE + 1];
    size_t size = fread(text, 1, MAX_TOKEN_SIZE, file);
    fclose(file);
    text[size] = 0;

    const char *token = strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3;
    token += strspn(token, " \t\r\n");
    size_t length = 0;
    while (isgraph((unsigned char)token[length]))
        length++;
    const char *end = token + length + strspn(token + length, " \t\r\n");
    if (length == 0 || end != text + size || size == MAX_TOKEN_SIZE)
        return fail(err, STATUS_INVALID, "token_file",
                    "%s must hold one token of ASCII without spaces, shorter than %d bytes", path,
                    MAX_TOKEN_SIZE);
    *out = strndup(token, length);
    return *out ? STATUS_OK : fail_memory(err);
}

void options_print_help(FILE *out)
{
    for (const struct option *option = table; option < table + OPTION_COUNT; option++)
        flag_print_help(out, option->name, option->placeholder, option->help,
                        option->default_value);
}
