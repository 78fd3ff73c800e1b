#include "server/locations/toml.h"

#include <string.h>

#include "render/util.h"

enum { MAX_DEPTH = 16 };

struct parser {
    struct reading *reading;
    char *at;
    unsigned line, depth;
};

struct key {
    char text[128]; /* a longer one is cut, and is none of ours */
};

/* Functions that return bool give false once the file is refused. */

static bool expected(struct parser *p, const char *what)
{
    if (*p->at)
        refuse(p->reading, p->line, "expected %s, not \"%.*s\"", what,
               (int)MIN(strcspn(p->at, "\n"), 40), p->at);
    else
        refuse(p->reading, p->line, "expected %s, but the file ends; was it cut short?", what);
    return false;
}

static bool accept(struct parser *p, const char *token)
{
    p->at += strspn(p->at, BLANKS);
    if (strncmp(p->at, token, strlen(token)))
        return false;
    p->at += strlen(token);
    return true;
}

static void skip_spaces(struct parser *p)
{
    for (; *p->at && strchr(SPACES, *p->at); p->at++)
        p->line += *p->at == '\n';
}

static void skip_comments(struct parser *p)
{
    for (skip_spaces(p); *p->at == '#'; skip_spaces(p))
        p->at = strchrnul(p->at, '\n');
}

/* Decodes the string in place. Of the escapes, only those that decide where it ends or that join
 * its lines matter: no value of ours has any other. */
static bool parse_string(struct parser *p, const char **text, size_t *length)
{
    char quote = *p->at;
    char ending[4] = {quote};
    bool multiline = p->at[1] == quote && p->at[2] == quote;
    if (multiline)
        ending[1] = ending[2] = quote;
    size_t quotes = strlen(ending);
    p->at += quotes;

    char *out = p->at;
    *text = out;
    while (strncmp(p->at, ending, quotes) || (multiline && p->at[quotes] == quote)) {
        if (!*p->at || (*p->at == '\n' && !multiline))
            return expected(p, "a closing quote");
        if (quote == '"' && *p->at == '\\' && p->at[1]) {
            if (multiline && p->at[1 + strspn(p->at + 1, BLANKS)] == '\n') {
                p->at++;
                skip_spaces(p);
                continue;
            }
            *out++ = *p->at++;
        }
        p->line += *p->at == '\n';
        *out++ = *p->at++;
    }
    p->at += quotes;
    *length = out - *text;
    return true;
}

/* Appends a dotted key to *key. */
static bool parse_key(struct parser *p, struct key *key)
{
    static const char bare[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
    do {
        p->at += strspn(p->at, BLANKS);
        const char *part = p->at;
        size_t length = strspn(part, bare);
        p->at += length;
        if (!length &&
            !(toml_is_string(p->at) ? parse_string(p, &part, &length) : expected(p, "a key")))
            return false;
        size_t used = strlen(key->text);
        snprintf(key->text + used, sizeof key->text - used, "%s%.*s", used ? "." : "", (int)length,
                 part);
    } while (accept(p, "."));
    return true;
}

static bool add(struct parser *p, const struct key *key, const char *value, size_t length,
                unsigned line)
{
    add_setting(p->reading, key->text, strlen(key->text), value, length, line);
    return !refused(p->reading);
}

/* A number, a boolean or a date. */
static bool parse_bare(struct parser *p, const struct key *key)
{
    char *text = p->at, *out = text;
    size_t length = trimmed_length(text, strcspn(text, ",]}#=\n"));
    if (!length)
        return expected(p, "a value");
    for (; p->at < text + length; p->at++)
        if (*p->at != '_')
            *out++ = *p->at;
    return add(p, key, text, out - text, p->line);
}

static bool parse_value(struct parser *p, const struct key *key);

static bool parse_pair(struct parser *p, struct key key)
{
    return parse_key(p, &key) && (accept(p, "=") || expected(p, "=")) && parse_value(p, &key);
}

static bool parse_element(struct parser *p, struct key key)
{
    return (*p->at != '{' || add(p, &key, "", 0, p->line)) && parse_value(p, &key);
}

/* The inside of an array or an inline table. */
static bool parse_list(struct parser *p, const struct key *key,
                       bool (*parse_item)(struct parser *, struct key), const char *closing)
{
    if (++p->depth > MAX_DEPTH) {
        refuse(p->reading, p->line, "values nest more than %d deep", MAX_DEPTH);
        return false;
    }
    for (skip_comments(p); !accept(p, closing); skip_comments(p)) {
        if (!parse_item(p, *key))
            return false;
        skip_comments(p);
        if (!accept(p, ",") && *p->at != *closing)
            return expected(p, closing);
    }
    p->depth--;
    return true;
}

static bool parse_value(struct parser *p, const struct key *key)
{
    if (accept(p, "["))
        return parse_list(p, key, parse_element, "]");
    if (accept(p, "{"))
        return parse_list(p, key, parse_pair, "}");
    if (!toml_is_string(p->at))
        return parse_bare(p, key);
    const char *text;
    size_t length = 0;
    unsigned line = p->line;
    return parse_string(p, &text, &length) && add(p, key, text, length, line);
}

/* After the first bracket of [table] or [[table]]. */
static bool parse_header(struct parser *p, struct key *table)
{
    bool in_array = accept(p, "[");
    const char *closing = in_array ? "]]" : "]";
    *table = (struct key){0};
    return parse_key(p, table) && (accept(p, closing) || expected(p, closing)) &&
           (!in_array || add(p, table, "", 0, p->line));
}

void toml_cut_settings(struct reading *reading, char *text)
{
    struct parser p = {.reading = reading, .at = text, .line = 1};
    struct key table = {0};
    for (skip_comments(&p); *p.at; skip_comments(&p)) {
        if (!(accept(&p, "[") ? parse_header(&p, &table) : parse_pair(&p, table)))
            return;
        p.at += strspn(p.at, BLANKS);
        if (!strchr("#\n", *p.at)) {
            expected(&p, "the end of the line");
            return;
        }
    }
}

const char *toml_peek(const char *text, const char *key)
{
    const char *rest = key; /* what follows the name of the table that we are in, or "" */
    for (; *text; text = strchrnul(text, '\n')) {
        text += strspn(text, SPACES);
        if (*text == '[') {
            text += strspn(text, "[" BLANKS);
            size_t length = strcspn(text, "]" SPACES);
            rest = !strncasecmp(text, key, length) && key[length] == '.' ? key + length + 1 : "";
        } else if (*rest && !strncasecmp(text, rest, strlen(rest))) {
            const char *sign = text + strlen(rest) + strspn(text + strlen(rest), BLANKS);
            if (*sign == '=')
                return sign + 1 + strspn(sign + 1, BLANKS);
        }
    }
    return NULL;
}
