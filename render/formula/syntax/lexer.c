#include "render/formula/syntax/lexer.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "render/decimal.h"
#include "render/util.h"

#define DIGITS "0123456789"
#define NAME_START "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define MINUS_SIGN "\u2212"
#define RAISED_MINUS "\u207b"
#define PI_SIGN "\u03c0"

struct spelling {
    const char *text;
    enum token_kind kind;
};

/* Each comes before any that it begins with. Documents and web pages bring the typeset ones. */
static const struct spelling symbols[] = {
    {"**", TOKEN_POWER},
    {"^", TOKEN_POWER},
    {"+", TOKEN_PLUS},
    {"-", TOKEN_MINUS},
    {MINUS_SIGN, TOKEN_MINUS},
    {"\u2013", TOKEN_MINUS}, /* en dash */
    {"\u2011", TOKEN_MINUS}, /* non-breaking hyphen */
    {"*", TOKEN_TIMES},
    {"\u00d7", TOKEN_TIMES}, /* cross */
    {"\u00b7", TOKEN_TIMES}, /* middle dot */
    {"\u22c5", TOKEN_TIMES}, /* dot operator */
    {"\u2217", TOKEN_TIMES}, /* asterisk operator */
    {"/", TOKEN_DIVIDE},
    {"\u00f7", TOKEN_DIVIDE},
    {"<=", TOKEN_LESS_EQUAL},
    {"\u2264", TOKEN_LESS_EQUAL},
    {">=", TOKEN_GREATER_EQUAL},
    {"\u2265", TOKEN_GREATER_EQUAL},
    {"==", TOKEN_EQUAL},
    {"!=", TOKEN_NOT_EQUAL},
    {"\u2260", TOKEN_NOT_EQUAL},
    {"<", TOKEN_LESS},
    {">", TOKEN_GREATER},
    {"=", TOKEN_ASSIGN},
    {"&&", TOKEN_AND},
    {"||", TOKEN_OR},
    {"!", TOKEN_NOT},
    {"(", TOKEN_OPEN},
    {")", TOKEN_CLOSE},
    {",", TOKEN_COMMA},
    {";", TOKEN_SEMICOLON},
};

static const struct spelling keywords[] = {
    {"let", TOKEN_LET}, {"if", TOKEN_IF}, {"then", TOKEN_THEN}, {"else", TOKEN_ELSE},
    {"and", TOKEN_AND}, {"or", TOKEN_OR}, {"not", TOKEN_NOT},
};

/* Among them are the no-break, thin and zero-width spaces, and the byte order mark. */
static const char *const spaces[] = {" ",      "\t",     "\r",     "\n",     "\u00a0", "\u2002",
                                     "\u2003", "\u2009", "\u200b", "\u202f", "\u3000", "\ufeff"};

static const char *const raised_digits[] = {"\u2070", "\u00b9", "\u00b2", "\u00b3", "\u2074",
                                            "\u2075", "\u2076", "\u2077", "\u2078", "\u2079"};

/* Notations that would otherwise fail later, or with the wrong advice. */
static const struct {
    const char *texts[10], *advice;
} notations[] = {
    /* Python's a//b must not lose its divisor as a comment. */
    {{"//", "/*"}, "start a comment with #, and write floor(a/b) for whole division"},
    {{"->", "=>", ":=", "+=", "\u2192", "\u21a6", "{n", "[n", "\u2099"}, ADVICE_NEXT_Z_ALONE},
};

/* What other languages mean by characters that this one lacks. */
static const struct {
    const char *characters, *advice;
} foreign[] = {
    {"|", "write abs(z) for the modulus, norm(z) for its square, or `or`"},
    {"&", "write `and`"},
    {"[]{}", "group with round brackets"},
    {"?:", "write `if a then b else c`"},
    {".", "write re(z) and im(z) for the parts of a number"},
    {"%", "write a - b*floor(a/b) for a remainder; in a JSON body, + is not written %2B"},
    {"\"'`", "leave out the quotes"},
};

enum status fail_at(struct blame blame, enum status status, struct position at, const char *format,
                    ...)
{
    char detail[sizeof blame.err->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    fail(blame.err, status, blame.field, "%s", detail);
    blame.err->line = at.line;
    blame.err->column = at.column;
    return status;
}

struct lexer lexer_start(const char *text, struct blame blame)
{
    return (struct lexer){.blame = blame, .next = text, .at = {1, 1}};
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* A line ends in LF, CR LF or CR. */
static void advance(struct lexer *lexer, size_t bytes)
{
    for (; bytes; bytes--) {
        char byte = *lexer->next++;
        if (byte == '\n' || (byte == '\r' && *lexer->next != '\n'))
            lexer->at = (struct position){lexer->at.line + 1, 1};
        else if (!continues_character(byte))
            lexer->at.column++;
    }
}

static bool take(struct lexer *lexer, const char *text)
{
    size_t length = strlen(text);
    if (strncmp(lexer->next, text, length))
        return false;
    advance(lexer, length);
    return true;
}

/* The index of the text taken, or -1. */
static int take_any(struct lexer *lexer, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (take(lexer, texts[i]))
            return (int)i;
    return -1;
}

static void skip_spaces_and_comments(struct lexer *lexer)
{
    for (;;) {
        if (take(lexer, "#"))
            advance(lexer, strcspn(lexer->next, "\r\n"));
        else if (take_any(lexer, spaces, COUNT_OF(spaces)) < 0)
            return;
    }
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* An `e` with no digits after it is a name: 2e is twice e. */
static void skip_exponent(struct lexer *lexer)
{
    struct lexer ahead = *lexer;
    if (!take(&ahead, "e") && !take(&ahead, "E"))
        return;
    static const char *const signs[] = {"+", "-", MINUS_SIGN};
    take_any(&ahead, signs, COUNT_OF(signs));
    if (is_one_of(*ahead.next, DIGITS)) {
        advance(&ahead, strspn(ahead.next, DIGITS));
        *lexer = ahead;
    }
}

static enum status read_number(struct lexer *lexer, struct token *token)
{
    advance(lexer, strspn(lexer->next, DIGITS "."));
    skip_exponent(lexer);
    char *text = strndup(token->text, (size_t)(lexer->next - token->text));
    if (!text)
        return fail_memory(lexer->blame.err);
    struct error cause;
    enum status status = decimal_to_double(&token->number, text, "a number", &cause);
    free(text);
    if (status != STATUS_OK)
        return refuse(lexer->blame, token->at, "%s", cause.detail);

    token->kind = TOKEN_NUMBER;
    if (is_one_of(*lexer->next, "iI") && !is_one_of(lexer->next[1], NAME_START DIGITS)) {
        advance(lexer, 1);
        token->kind = TOKEN_IMAGINARY;
    }
    return STATUS_OK;
}

static enum status read_word(struct lexer *lexer, struct token *token)
{
    size_t length = strspn(lexer->next, NAME_START DIGITS);
    if (length > NAME_MAX_LENGTH)
        return refuse(lexer->blame, token->at, "expected a name of at most %d characters",
                      NAME_MAX_LENGTH);
    /* Not tolower(), which in Turkish does not make an i of an I. */
    for (size_t i = 0; i < length; i++)
        token->name[i] = (char)(lexer->next[i] == '_' ? '_' : lexer->next[i] | 0x20);
    advance(lexer, length);

    token->kind = TOKEN_NAME;
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcmp(token->name, keywords[i].text) == 0)
            token->kind = keywords[i].kind;
    return STATUS_OK;
}

static bool take_superscript(struct lexer *lexer, struct token *token)
{
    struct lexer ahead = *lexer;
    double sign = take(&ahead, RAISED_MINUS) ? -1 : 1;
    for (int digit; (digit = take_any(&ahead, raised_digits, COUNT_OF(raised_digits))) >= 0;) {
        token->kind = TOKEN_SUPERSCRIPT;
        token->number = 10 * token->number + sign * digit;
        *lexer = ahead;
    }
    return token->kind == TOKEN_SUPERSCRIPT;
}

static enum status refuse_character(const struct lexer *lexer)
{
    const char *advice = "expected a number, an operator, a bracket or a name of ASCII letters";
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strchr(foreign[i].characters, *lexer->next))
            advice = foreign[i].advice;
    int length = 1;
    while (length < 4 && continues_character(lexer->next[length]))
        length++;
    return refuse(lexer->blame, lexer->at, "`%.*s` is not part of the language: %s", length,
                  lexer->next, advice);
}

static enum status read_token(struct lexer *lexer, struct token *token)
{
    const char *text = lexer->next;
    if (!*text || take_superscript(lexer, token))
        return STATUS_OK;
    if (is_one_of(text[*text == '.'], DIGITS))
        return read_number(lexer, token);
    if (is_one_of(*text, NAME_START))
        return read_word(lexer, token);
    if (take(lexer, PI_SIGN)) {
        token->kind = TOKEN_NAME;
        strcpy(token->name, "pi");
        return STATUS_OK;
    }
    for (size_t i = 0; i < COUNT_OF(notations); i++)
        for (const char *const *notation = notations[i].texts; *notation; notation++)
            if (take(lexer, *notation))
                return refuse(lexer->blame, token->at, "`%s` is not part of the language: %s",
                              *notation, notations[i].advice);
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (take(lexer, symbols[i].text)) {
            token->kind = symbols[i].kind;
            return STATUS_OK;
        }
    }
    return refuse_character(lexer);
}

enum status lexer_next(struct lexer *lexer, struct token *token)
{
    struct lexer before = *lexer;
    skip_spaces_and_comments(lexer);
    *token = (struct token){.kind = TOKEN_END,
                            .at = *lexer->next ? lexer->at : before.at,
                            .text = lexer->next,
                            .after_space = lexer->next != before.next,
                            .starts_line = lexer->at.line != before.at.line};
    TRY(read_token(lexer, token));
    token->length = (int)(lexer->next - token->text);
    return STATUS_OK;
}
