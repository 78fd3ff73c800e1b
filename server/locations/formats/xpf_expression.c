/* The language of XaoS's user formulas. Unlike ours, it makes every value complex, groups ^ from
 * the left, separates arguments with `;`, writes a constant as {re;im}, and may leave out any `*`.
 */
#include <ctype.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/formats/xpf.h"
#include "server/locations/program_text.h"

enum { MAX_DEPTH = 32 };

enum level { SUM, PRODUCT, POWER, ATOM }; /* how tightly a text holds together */

struct term {
    const char *text;
    enum level level;
    bool real; /* in our language, where its root or logarithm might be NaN */
};

struct parser {
    struct draft draft;
    const struct setting *setting;
    const char *at, *previous;
    unsigned depth;
    bool failed;
};

/* Arguments reach a pattern as names of complex values. */
static const struct function {
    const char *name, *pattern;
    bool real;
} functions[] = {
    {"z", "z", false},
    {"c", "c", false},
    {"n", "n", true},
    {"i", "i", false},
    {"e", "e", true},
    {"pi", "pi", true},
    {"pi_2", "(pi/2)", true},
    {"pi2", "(2*pi)", true},
    {"re", "re($1)", true},
    {"im", "im($1)", true},
    {"abs", "abs($1)", true},
    {"rabs", "abs(re($1))", true},
    {"inv", "(1/$1)", false},
    {"sqrt", "sqrt($1)", false},
    {"exp", "exp($1)", false},
    {"log", "log($1)", false},
    {"log2", "(log($1)/log(2))", false},
    {"log10", "(log($1)/log(10))", false},
    {"logn", "(log($2)/log($1))", false},
    {"logcn", "(log($2)/log($1))", false},
    {"pow", "($1^$2)", false},
    {"powi", "($1^$2)", false},
    {"powdc", "($1^$2)", false},
    {"powd", "($1^re($2))", false},
    {"sin", "sin($1)", false},
    {"cos", "cos($1)", false},
    {"tan", "(sin($1)/cos($1))", false},
    {"cot", "(cos($1)/sin($1))", false},
    {"sinh", "(-i*sin(i*$1))", false},
    {"cosh", "cos(i*$1)", false},
    {"tanh", "(-i*sin(i*$1)/cos(i*$1))", false},
    {"coth", "(i*cos(i*$1)/sin(i*$1))", false},
    {"asin", "(-i*log(i*$1 + sqrt(1 - $1^2)))", false},
    {"acos", "(pi/2 + i*log(i*$1 + sqrt(1 - $1^2)))", false},
    {"atan", "(0.5i*(log(1 - i*$1) - log(1 + i*$1)))", false},
    {"acot", "(0.5i*(log(1 - i/$1) - log(1 + i/$1)))", false},
};

static struct term give_up(struct parser *p)
{
    if (!p->failed)
        refuse(p->draft.reading, p->setting->line, "Fractile cannot read %s %.100s, at %s%.20s",
               p->setting->key, p->setting->value, *p->at ? "" : "its end", p->at);
    p->failed = true;
    p->at = "";
    return (struct term){"0", ATOM, true};
}

static bool accept(struct parser *p, const char *any_of)
{
    p->at += strspn(p->at, SPACES);
    bool found = *p->at && strchr(any_of, *p->at);
    p->at += found;
    return found;
}

static void expect(struct parser *p, const char *any_of)
{
    if (!accept(p, any_of))
        give_up(p);
}

static const char *at_level(struct parser *p, struct term term, enum level level)
{
    return term.level < level ? compose(p->draft.reading, "(%s)", term.text) : term.text;
}

static struct term as_complex(struct parser *p, struct term term)
{
    if (!term.real)
        return term;
    return (struct term){compose(p->draft.reading, "complex(%s, 0)", term.text), ATOM, false};
}

static struct term join(struct parser *p, struct term a, const char *sign, struct term b,
                        enum level level)
{
    const char *left = at_level(p, a, level == POWER ? ATOM : level);
    return (struct term){compose(p->draft.reading, "%s%s%s", left, sign, at_level(p, b, level + 1)),
                         level, a.real && b.real};
}

static struct term parse_sum(struct parser *p);

static struct term parse_number(struct parser *p)
{
    size_t length = strspn(p->at, "0123456789.");
    if (tolower((unsigned char)p->at[length]) == 'e') {
        const char *exponent = p->at + length + 1;
        exponent += *exponent == '-' || *exponent == '+';
        if (isdigit((unsigned char)*exponent))
            length = (size_t)(exponent - p->at) + strspn(exponent, "0123456789");
    }
    struct reading *reading = p->draft.reading;
    double value = read_double(reading, p->setting, compose(reading, "%.*s", (int)length, p->at));
    p->at += length;
    return (struct term){number_text(reading, value), ATOM, true};
}

static struct term parse_call(struct parser *p, const struct function *function)
{
    const char *arguments[2];
    size_t count = strstr(function->pattern, "$2") ? 2 : strchr(function->pattern, '$') ? 1 : 0;
    for (size_t i = 0; i < count; i++) {
        expect(p, i ? ";," : "(");
        struct term argument = parse_sum(p);
        arguments[i] =
            function->real ? argument.text : draft_name(&p->draft, as_complex(p, argument).text);
    }
    if (count)
        expect(p, ")");
    return (struct term){fill_pattern(p->draft.reading, function->pattern, arguments), ATOM,
                         function->real};
}

static struct term parse_name(struct parser *p)
{
    size_t length = 0;
    while (isalnum((unsigned char)p->at[length]) || p->at[length] == '_')
        length++;
    if (length == 1 && accept(p, "pP"))
        return (struct term){p->previous, ATOM, false};
    for (const struct function *f = functions; f < functions + COUNT_OF(functions); f++) {
        if (length == strlen(f->name) && !strncasecmp(p->at, f->name, length)) {
            p->at += length;
            return parse_call(p, f);
        }
    }
    return give_up(p);
}

static struct term parse_atom(struct parser *p)
{
    struct term term;
    if (++p->depth > MAX_DEPTH) {
        term = give_up(p);
    } else if (accept(p, "(")) {
        term = parse_sum(p);
        expect(p, ")");
    } else if (accept(p, "{")) {
        const char *re = parse_sum(p).text;
        expect(p, ";,");
        term = (struct term){compose(p->draft.reading, "complex(%s, %s)", re, parse_sum(p).text),
                             ATOM, false};
        expect(p, "}");
    } else {
        term = isdigit((unsigned char)*p->at) || *p->at == '.' ? parse_number(p) : parse_name(p);
    }
    p->depth--;
    return term;
}

static struct term negated(struct parser *p, struct term term)
{
    return (struct term){compose(p->draft.reading, "-%s", at_level(p, term, POWER)), SUM,
                         term.real};
}

static struct term parse_power(struct parser *p)
{
    bool negative = accept(p, "-");
    struct term term = parse_atom(p);
    while (accept(p, "^")) {
        struct term exponent = accept(p, "-") ? negated(p, parse_atom(p)) : parse_atom(p);
        bool whole = !exponent.text[strspn(exponent.text, "-0123456789")];
        term = join(p, whole ? term : as_complex(p, term), "^", exponent, POWER);
    }
    return negative ? negated(p, term) : term;
}

static struct term parse_product(struct parser *p)
{
    struct term term = parse_power(p);
    for (;;) {
        bool divides = accept(p, "/");
        if (!divides && !accept(p, "*") && !isalnum((unsigned char)*p->at) &&
            !(*p->at && strchr("({.", *p->at)))
            return term;
        term = join(p, term, divides ? "/" : "*", parse_power(p), PRODUCT);
    }
}

static struct term parse_sum(struct parser *p)
{
    accept(p, "+");
    struct term term = parse_product(p);
    while (accept(p, "+-")) {
        const char *sign = p->at[-1] == '+' ? " + " : " - ";
        term = join(p, term, sign, parse_product(p), SUM);
    }
    return term;
}

const char *xpf_translate(struct reading *reading, const struct setting *setting,
                          const char *previous)
{
    const char *text = setting->value + (*setting->value == '"');
    text = compose(reading, "%.*s", (int)strcspn(text, "\""), text);
    struct parser p = {.draft.reading = reading, .setting = setting, .at = text, previous};
    if (!text[strspn(text, SPACES)])
        return NULL;
    struct term term = parse_sum(&p);
    if (*p.at)
        give_up(&p);
    return p.failed ? NULL : draft_finish(&p.draft, term.text);
}
