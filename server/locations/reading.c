#include "server/locations/reading.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"

enum {
    MAX_SETTINGS = 4096,
    MAX_NUMBER_LENGTH = 200000,
    MAX_TEXTS_SIZE = 1 << 20,
    MAX_JSON_MEMORY = 8 << 20,
};

struct kept_text {
    struct kept_text *next;
    char text[];
};

void refuse(struct reading *reading, unsigned line, const char *format, ...)
{
    struct error *refusal = &reading->refusal;
    char cause[sizeof refusal->detail], where[32] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (line)
        snprintf(where, sizeof where, "line %u: ", line);

    if (refused(reading)) {
        line = refusal->line;
        fail(refusal, refusal->status, refusal->field, "%s; %s%s", refusal->detail, where, cause);
    } else {
        fail(refusal, STATUS_INVALID, NULL, "%s%s", where, cause);
    }
    refusal->line = line;
}

void refuse_line(struct reading *reading, unsigned number, const char *form, const char *line)
{
    refuse(reading, number,
           "expected `%s`, not \"%.40s\"; was a long line wrapped, or the file cut short?", form,
           line);
}

void add_warning(struct reading *reading, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (json_array_append_new(reading->warnings, json_text(text)))
        out_of_memory(reading);
}

void out_of_memory(struct reading *reading)
{
    fail_memory(&reading->refusal);
}

void set_member(struct reading *reading, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value))
        out_of_memory(reading);
}

char *compose(struct reading *reading, const char *format, ...)
{
    if (reading->texts_size > MAX_TEXTS_SIZE) {
        fail(&reading->refusal, STATUS_TOO_LARGE, NULL, "the formula is too long");
        return reading->nothing;
    }
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    struct kept_text *kept = malloc(sizeof *kept + (size_t)length + 1);
    if (!kept) {
        out_of_memory(reading);
        return reading->nothing;
    }
    va_start(arguments, format);
    vsnprintf(kept->text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    kept->next = reading->texts;
    reading->texts = kept;
    reading->texts_size += sizeof *kept + (size_t)length;
    return kept->text;
}

void reading_free(struct reading *reading)
{
    clear_settings(reading);
    free(reading->settings);
    for (struct kept_text *next; reading->texts; reading->texts = next) {
        next = reading->texts->next;
        free(reading->texts);
    }
}

json_t *read_json_object(struct reading *reading, const char *text)
{
    json_t *object = NULL;
    if (refused(reading))
        return NULL;
    if (json_memory(text, strlen(text)) > MAX_JSON_MEMORY)
        fail(&reading->refusal, STATUS_TOO_LARGE, NULL, "this JSON is too large to be a request");
    else if (parse_json_object(text, strlen(text), &object, &reading->refusal) != STATUS_OK)
        return NULL;
    return object;
}

size_t trimmed_length(const char *text, size_t length)
{
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    return length;
}

bool has_line_starting(const char *text, const char *const *words)
{
    for (; *text; text = strchrnul(text, '\n')) {
        text += strspn(text, SPACES);
        for (const char *const *word = words; *word; word++)
            if (!strncasecmp(text, *word, strlen(*word)))
                return true;
    }
    return false;
}

void add_setting(struct reading *reading, const char *key, size_t key_length, const char *value,
                 size_t value_length, unsigned line)
{
    if (reading->setting_count == MAX_SETTINGS) {
        fail(&reading->refusal, STATUS_TOO_LARGE, NULL, "a location has at most %d settings",
             MAX_SETTINGS);
        return;
    }
    if (!reading->settings)
        reading->settings = malloc(MAX_SETTINGS * sizeof *reading->settings);

    size_t indent = MIN(strspn(value, SPACES), value_length);
    struct setting setting = {
        .key = strndup(key, trimmed_length(key, key_length)),
        .value = strndup(value + indent, trimmed_length(value + indent, value_length - indent)),
        .line = line,
    };
    if (reading->settings && setting.key && setting.value) {
        reading->settings[reading->setting_count++] = setting;
        return;
    }
    free(setting.key);
    free(setting.value);
    out_of_memory(reading);
}

void clear_settings(struct reading *reading)
{
    for (size_t i = 0; i < reading->setting_count; i++) {
        free(reading->settings[i].key);
        free(reading->settings[i].value);
    }
    reading->setting_count = 0;
}

static size_t find_from(const struct reading *reading, size_t index, const char *key)
{
    while (index < reading->setting_count && strcasecmp(reading->settings[index].key, key))
        index++;
    return index;
}

struct setting *next_section(struct reading *reading, const char *header)
{
    size_t start = find_from(reading, reading->section_end, header);
    reading->section_start = reading->section_end = 0;
    if (start == reading->setting_count)
        return NULL;
    reading->section_start = start;
    reading->section_end = find_from(reading, start + 1, header);
    reading->settings[start].taken = true;
    return &reading->settings[start];
}

const struct setting *peek(const struct reading *reading, const char *key)
{
    for (size_t i = reading->setting_count; i-- > 0;)
        if (!strcasecmp(reading->settings[i].key, key))
            return &reading->settings[i];
    return NULL;
}

struct setting *take(struct reading *reading, const char *key)
{
    struct setting *found = NULL;
    size_t end = reading->section_end ?: reading->setting_count;
    for (size_t i = reading->section_start; i < end; i++) {
        struct setting *setting = &reading->settings[i];
        if (strcasecmp(setting->key, key))
            continue;
        if (found && !reading->last_wins && strcmp(found->value, setting->value) &&
            !refused(reading))
            refuse(reading, setting->line, "%s already has another value, on line %u; keep one",
                   key, found->line);
        setting->taken = true;
        found = setting;
    }
    return found;
}

struct setting *take_or(struct reading *reading, const char *key, const char *absent)
{
    if (!take(reading, key))
        add_setting(reading, key, strlen(key), absent, strlen(absent), 0);
    reading->empty = (struct setting){.key = reading->nothing, .value = reading->nothing};
    return take(reading, key) ?: &reading->empty;
}

double take_number(struct reading *reading, const char *key, double absent)
{
    const struct setting *setting = take(reading, key);
    return setting ? read_double(reading, setting, setting->value) : absent;
}

double take_integer(struct reading *reading, const char *key, double absent)
{
    const struct setting *setting = take(reading, key);
    if (!setting)
        return absent;
    double value = read_double(reading, setting, setting->value);
    /* 10.000 may well be ten thousand. */
    bool grouped = strchr(setting->value, '.') && !strpbrk(setting->value, "eE") &&
                   strlen(strchr(setting->value, '.')) == strlen(".000");
    if (value == floor(value) && value >= 0 && !grouped)
        return value;
    if (!isnan(value))
        refuse(reading, setting->line, "%s is %.40s, but must be a whole number without separators",
               key, setting->value);
    return absent;
}

bool take_flag(struct reading *reading, const char *key)
{
    static const char *const spellings[][2] = {
        {"0", "1"}, {"false", "true"}, {"#f", "#t"}, {"no", "yes"}, {"n", "y"}};
    const struct setting *setting = take(reading, key);
    if (!setting)
        return false;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (int value = 0; value < 2; value++)
            if (!strcasecmp(setting->value, spellings[i][value]))
                return value;
    refuse(reading, setting->line, "%s is \"%.40s\", which is neither true nor false", key,
           setting->value);
    return false;
}

void warn_of_untaken(struct reading *reading)
{
    char list[900] = "";
    size_t length = 0;
    for (size_t i = 0; i < reading->setting_count; i++) {
        const char *key = reading->settings[i].key;
        if (reading->settings[i].taken)
            continue;
        if (length > sizeof list - 100) {
            snprintf(list + length, sizeof list - length, " and more");
            break;
        }
        length += snprintf(list + length, sizeof list - length, "%s%.60s", length ? ", " : "", key);
        for (size_t j = i; j < reading->setting_count; j++)
            reading->settings[j].taken |= !strcasecmp(reading->settings[j].key, key);
    }
    if (length)
        add_warning(reading, "ignored: %s", list);
}

static bool short_enough(struct reading *reading, const struct setting *setting, const char *text)
{
    if (strlen(text) <= MAX_NUMBER_LENGTH)
        return true;
    fail(&reading->refusal, STATUS_TOO_LARGE, NULL, "line %u: %s has over %d digits", setting->line,
         setting->key, MAX_NUMBER_LENGTH);
    return false;
}

bool read_decimal(struct reading *reading, const struct setting *setting, const char *text,
                  mpfr_t out)
{
    struct error err;
    if (!short_enough(reading, setting, text))
        return false;
    if (decimal_parse(out, text, setting->key, &err) == STATUS_OK)
        return true;
    refuse(reading, setting->line, "%s", err.detail);
    return false;
}

double read_double(struct reading *reading, const struct setting *setting, const char *text)
{
    struct error err;
    double value = NAN;
    if (short_enough(reading, setting, text) &&
        decimal_to_double(&value, text, setting->key, &err) != STATUS_OK)
        refuse(reading, setting->line, "%s", err.detail);
    return value;
}

size_t split_numbers(struct reading *reading, struct setting *setting, const char **parts,
                     size_t least, size_t most)
{
    MPFR_DECL_INIT(checked, 64);
    size_t count = 0;
    for (char *rest = setting->value; rest && count <= most; count++) {
        const char *part = strsep(&rest, "/" SPACES);
        if (!read_decimal(reading, setting, part, checked))
            return 0;
        if (count < most)
            parts[count] = part;
        if (rest)
            rest += strspn(rest, SPACES);
    }
    if (count >= least && count <= most)
        return count;
    refuse(reading, setting->line, "%s needs at %s %zu numbers", setting->key,
           count < least ? "least" : "most", count < least ? least : most);
    return 0;
}
