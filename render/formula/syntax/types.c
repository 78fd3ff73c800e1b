#include "render/formula/syntax/types.h"

#include <stdio.h>
#include <string.h>

#include "kernels/frame.h"
#include "render/spelling.h"
#include "render/util.h"

const char *const type_names[] = {"real", "complex", "boolean", "color"};
const char *const language_fields[] = {"formula", "start", "stop", "color"};

enum {
    REALS = 1 << TYPE_REAL,
    NUMBERS = REALS | 1 << TYPE_COMPLEX,
    BOOLEANS = 1 << TYPE_BOOLEAN,

    IN_FORMULA = 1 << LANGUAGE_FORMULA,
    IN_STEPS = IN_FORMULA | 1 << LANGUAGE_STOP,
    IN_COLOUR = 1 << LANGUAGE_COLOUR,
};

#define WIDEST TYPE_REAL, .widens = true
#define HOLOMORPHIC WIDEST, .holomorphic = true

const struct signature signatures[NODE_KINDS] = {
    [NODE_NUMBER] = {"", .gives = TYPE_REAL},
    [NODE_IMAGINARY] = {"", .gives = TYPE_COMPLEX},

    [NODE_Z] = {"z", .gives = TYPE_COMPLEX, .only = IN_STEPS | IN_COLOUR, .holomorphic = true},
    [NODE_C] = {"c", .gives = TYPE_COMPLEX, .holomorphic = true},
    [NODE_N] = {"n", .gives = TYPE_REAL, .only = IN_STEPS | IN_COLOUR},
    [NODE_PREVIOUS] = {"previous", .gives = TYPE_COMPLEX, .only = IN_STEPS, .yields = true,
                       .holomorphic = true},
    [NODE_SMOOTH] = {"smooth", .gives = TYPE_REAL, .only = IN_COLOUR},
    [NODE_DISTANCE] = {"distance", .gives = TYPE_REAL, .only = IN_COLOUR, .yields = true},
    [NODE_SLOPE] = {"slope", .gives = TYPE_REAL, .only = IN_COLOUR, .yields = true},
    [NODE_ESCAPED] = {"escaped", .gives = TYPE_BOOLEAN, .only = IN_COLOUR},

    [NODE_I] = {"i", .gives = TYPE_COMPLEX},
    [NODE_PI] = {"pi", .gives = TYPE_REAL, .yields = true},
    [NODE_E] = {"e", .gives = TYPE_REAL, .yields = true},
    [NODE_TRUE] = {"true", .gives = TYPE_BOOLEAN},
    [NODE_FALSE] = {"false", .gives = TYPE_BOOLEAN},
    [NODE_MANDELBROT] = {"mandelbrot", .gives = TYPE_COMPLEX, .only = IN_FORMULA,
                         .holomorphic = true},
    [NODE_BURNING_SHIP] = {"burning_ship", .gives = TYPE_COMPLEX, .only = IN_FORMULA,
                           .folds = FOLD_ABS},
    [NODE_TRICORN] = {"tricorn", .gives = TYPE_COMPLEX, .only = IN_FORMULA,
                      .folds = FOLD_CONJUGATE},

    [NODE_RE] = {"re", 1, NUMBERS, .gives = TYPE_REAL},
    [NODE_IM] = {"im", 1, NUMBERS, .gives = TYPE_REAL},
    [NODE_ABS] = {"abs", 1, NUMBERS, .gives = TYPE_REAL},
    [NODE_NORM] = {"norm", 1, NUMBERS, .gives = TYPE_REAL},
    [NODE_ARG] = {"arg", 1, NUMBERS, .gives = TYPE_REAL},
    [NODE_CONJ] = {"conj", 1, NUMBERS, .gives = WIDEST},
    [NODE_COMPLEX] = {"complex", 2, REALS, .gives = TYPE_COMPLEX},
    [NODE_SQRT] = {"sqrt", 1, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_EXP] = {"exp", 1, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_LOG] = {"log", 1, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_SIN] = {"sin", 1, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_COS] = {"cos", 1, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_MIN] = {"min", 2, REALS, .gives = TYPE_REAL},
    [NODE_MAX] = {"max", 2, REALS, .gives = TYPE_REAL},
    [NODE_FLOOR] = {"floor", 1, NUMBERS, .gives = WIDEST},
    [NODE_FRACT] = {"fract", 1, NUMBERS, .gives = WIDEST, .yields = true},
    [NODE_MIX] = {"mix", 3, NUMBERS, .gives = HOLOMORPHIC, .yields = true},
    [NODE_PALETTE] = {"palette", 1, REALS, .gives = TYPE_COLOUR, .only = IN_COLOUR, .yields = true},
    [NODE_RGB] = {"rgb", 3, REALS, .gives = TYPE_COLOUR, .only = IN_COLOUR},
    [NODE_HSV] = {"hsv", 3, REALS, .gives = TYPE_COLOUR, .only = IN_COLOUR},

    [NODE_PLUS] = {"+", 1, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_NEGATE] = {"-", 1, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_ADD] = {"+", 2, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_SUBTRACT] = {"-", 2, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_MULTIPLY] = {"*", 2, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_DIVIDE] = {"/", 2, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_POWER] = {"^", 2, NUMBERS, .gives = HOLOMORPHIC},
    [NODE_LESS] = {"<", 2, REALS, .gives = TYPE_BOOLEAN},
    [NODE_LESS_EQUAL] = {"<=", 2, REALS, .gives = TYPE_BOOLEAN},
    [NODE_GREATER] = {">", 2, REALS, .gives = TYPE_BOOLEAN},
    [NODE_GREATER_EQUAL] = {">=", 2, REALS, .gives = TYPE_BOOLEAN},
    [NODE_EQUAL] = {"==", 2, NUMBERS, .gives = TYPE_BOOLEAN},
    [NODE_NOT_EQUAL] = {"!=", 2, NUMBERS, .gives = TYPE_BOOLEAN},
    [NODE_AND] = {"and", 2, BOOLEANS, .gives = TYPE_BOOLEAN},
    [NODE_OR] = {"or", 2, BOOLEANS, .gives = TYPE_BOOLEAN},
    [NODE_NOT] = {"not", 1, BOOLEANS, .gives = TYPE_BOOLEAN},
    [NODE_IF] = {"if", 3, .gives = HOLOMORPHIC},
};

/* Names from other languages and other fractal programs. */
static const struct {
    const char *name, *instead;
} translations[] = {
    {"x", "re(z)"},
    {"y", "im(z)"},
    {"j", "i"},
    {"real", "re"},
    {"imag", "im"},
    {"cabs", "abs"},
    {"ln", "log"},
    {"pixel", "c"},
    {"z_n", "z"},
    {"prev", "previous"},
    {"zprev", "previous"},
    {"zold", "previous"},
    {"f", "the next z alone, as in z^2 + c, and numbers without a suffix"},
    {"pow", "a^b"},
    {"sqr", "a^2"},
    {"atan2", "arg(complex(x, y))"},
    {"tan", "sin(a)/cos(a)"},
    {"sinh", "(exp(a) - exp(-a))/2"},
    {"cosh", "(exp(a) + exp(-a))/2"},
    {"mod", "a - b*floor(a/b)"},
    {"frac", "fract"},
    {"round", "floor(a + 0.5)"},
    {"clamp", "min(max(a, low), high)"},
    {"lerp", "mix"},
    {"log2", "log(a)/log(2)"},
    {"log10", "log(a)/log(10)"},
    {"iter", "n"},
    {"var", "let"},
    {"const", "let"},
    {"elif", "else if"},
    {"return", "the result alone, after any `let`s"},
    {"mandelbar", "tricorn"},
    {"multibrot", "z^3 + c, or another power"},
    {"burning", "burning_ship"},
    {"julia", "z^2 + c, and give julia_re and julia_im"},
};

bool language_has(enum language language, enum node_kind kind)
{
    return !signatures[kind].only || signatures[kind].only >> language & 1;
}

bool find_name(const char *name, enum node_kind *kind)
{
    for (*kind = NODE_Z; *kind <= NODE_HSV; ++*kind)
        if (strcmp(name, signatures[*kind].name) == 0)
            return true;
    return false;
}

/* The functions, or else the values, that the program may use here. NULL ends the list. */
static void list_names(const struct tree *tree, bool functions, const char **names)
{
    for (enum node_kind kind = NODE_Z; kind <= NODE_HSV; kind++)
        if (language_has(tree->language, kind) && functions == (signatures[kind].arity > 0))
            *names++ = signatures[kind].name;
    for (size_t i = 0; !functions && i < tree->let_count; i++)
        *names++ = tree->lets[i].name;
    *names = NULL;
}

enum status refuse_name(const struct tree *tree, const struct token *token, bool called)
{
    const char *name = token->name;
    enum node_kind kind;
    if (find_name(name, &kind))
        return refuse(tree->blame, token->at, "`%s` belongs in the field `%s`", name,
                      language_fields[__builtin_ctz(signatures[kind].only)]);
    for (size_t i = 0; i < COUNT_OF(translations); i++)
        if (strcmp(name, translations[i].name) == 0)
            return refuse(tree->blame, token->at, "unknown name `%s`: write %s", name,
                          translations[i].instead);
    if (strlen(name) == 2 && strspn(name, "zcni") == 2)
        return refuse(tree->blame, token->at, "unknown name `%s`: write %c*%c for a product", name,
                      name[0], name[1]);

    const char *names[NODE_KINDS + PROGRAM_MAX_LETS];
    list_names(tree, called, names);
    const char *nearest = nearest_spelling(name, names, NULL);
    if (nearest)
        return refuse(tree->blame, token->at, "unknown name `%s`: did you mean `%s`?", name,
                      nearest);
    char list[256] = "";
    for (size_t i = 0, used = 0; names[i] && used + NAME_MAX_LENGTH + 3 < sizeof list; i++)
        used += (size_t)sprintf(list + used, "%s%s", i ? ", " : "", names[i]);
    return refuse(tree->blame, token->at, "unknown name `%s`: expected one of %s", name, list);
}

static enum status refuse_type(const struct tree *tree, const struct node *node, unsigned accepts,
                               enum type found)
{
    const char *advice =
        accepts == BOOLEANS     ? "write a comparison, such as abs(z) < 2"
        : found == TYPE_COMPLEX ? "take its re(), im() or abs()"
        : found == TYPE_BOOLEAN
            ? "write (if a then 1 else 0)"
            : "multiply a colour by a real, mix() two, or do the arithmetic inside rgb() or hsv()";
    const char *expected = accepts == BOOLEANS ? "boolean" : accepts == REALS ? "real" : "number";
    return refuse(tree->blame, node->at, "`%s` expected a %s, and this is %s: %s",
                  signatures[node->kind].name, expected, type_names[found], advice);
}

static bool is_number(enum type type)
{
    return NUMBERS >> type & 1;
}

static enum status infer_choice(const struct tree *tree, struct node *node)
{
    enum type condition = tree->nodes[node->arguments[0]].type;
    enum type first = tree->nodes[node->arguments[1]].type;
    enum type second = tree->nodes[node->arguments[2]].type;
    if (condition != TYPE_BOOLEAN)
        return refuse_type(tree, node, BOOLEANS, condition);
    if (first != second && !(is_number(first) && is_number(second)))
        return refuse(tree->blame, node->at,
                      "`if` expected one type after `then` and `else`, and these are %s and %s",
                      type_names[first], type_names[second]);
    node->type = MAX(first, second);
    return STATUS_OK;
}

/* A bit for each argument that is a colour, where the node takes them so. The others are reals. */
static unsigned colour_arguments(const struct tree *tree, const struct node *node)
{
    unsigned colours = 0;
    for (unsigned i = 0; i < signatures[node->kind].arity; i++)
        colours |= (unsigned)(tree->nodes[node->arguments[i]].type == TYPE_COLOUR) << i;
    bool taken =
        node->kind == NODE_MIX ? colours == 3 : node->kind == NODE_MULTIPLY && colours != 3;
    return taken ? colours : 0;
}

/* A boolean only jumps, so what it chooses between decides. */
static void infer_variation(const struct tree *tree, struct node *node)
{
    const struct signature *signature = &signatures[node->kind];
    node->varies = signature->holomorphic && !signature->arity ? VARIES_HOLOMORPHICALLY
                   : signature->folds                          ? VARIES_OTHERWISE
                                                               : VARIES_NOT;
    for (unsigned i = 0; i < signature->arity; i++) {
        const struct node *argument = &tree->nodes[node->arguments[i]];
        if (argument->type != TYPE_BOOLEAN && argument->varies != VARIES_NOT)
            node->varies =
                signature->holomorphic ? MAX(node->varies, argument->varies) : VARIES_OTHERWISE;
    }
}

enum status infer_type(const struct tree *tree, struct node *node)
{
    infer_variation(tree, node);
    if (node->kind == NODE_IF)
        return infer_choice(tree, node);
    const struct signature *signature = &signatures[node->kind];
    unsigned colours = colour_arguments(tree, node);
    unsigned accepts = colours ? REALS : signature->accepts;
    node->type = signature->gives;
    for (unsigned i = 0; i < signature->arity; i++) {
        enum type type = tree->nodes[node->arguments[i]].type;
        if (!(accepts >> type & 1) && !(colours >> i & 1))
            return refuse_type(tree, node, accepts, type);
        if (signature->widens)
            node->type = MAX(node->type, type);
    }
    return STATUS_OK;
}

enum status check_result(const struct tree *tree, struct position at)
{
    static const struct {
        unsigned types;
        const char *words;
    } results[] = {
        [LANGUAGE_FORMULA] = {NUMBERS, "the next z"},
        [LANGUAGE_START] = {NUMBERS, "the first z"},
        [LANGUAGE_STOP] = {BOOLEANS, "a condition, such as abs(z - previous) < 1e-6"},
        [LANGUAGE_COLOUR] = {1 << TYPE_COLOUR, "rgb(...) or hsv(...)"},
    };
    enum type type = tree->nodes[tree->result].type;
    if (results[tree->language].types >> type & 1)
        return STATUS_OK;
    return refuse(tree->blame, at, "expected the result to be %s, and this is %s",
                  results[tree->language].words, type_names[type]);
}
